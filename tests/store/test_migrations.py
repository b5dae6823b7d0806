import subprocess
import sys

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from cellwright_core.infra.database.migrate import all_tables

MIGRATE = """
import sys
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.migrate import migrate
print("ready", flush=True)
sys.stdin.read()
migrate(Database(sys.argv[1]).engine)
"""


def test_the_migrations_make_exactly_the_declared_tables(db):
    with db.engine.connect() as conn:
        assert compare_metadata(MigrationContext.configure(conn), all_tables()) == []


def test_replicas_can_start_together_on_an_empty_database(database_url):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    replicas = [subprocess.Popen([sys.executable, "-c", MIGRATE, database_url], **pipes) for _ in range(3)]
    for replica in replicas:
        replica.stdout.readline()
    for replica in replicas:
        replica.stdin.close()
        replica.stdout.close()
    assert [replica.wait() for replica in replicas] == [0, 0, 0]
