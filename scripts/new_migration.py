"""Writes the migration that takes the last one to today's tables: `python scripts/new_migration.py "Add webhooks"`."""

import subprocess
import sys
import tempfile
from pathlib import Path

from alembic import command
from alembic.script import Script

from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.migrate import alembic_config, migrate


def main(message: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        engine = Database(f"sqlite:///{folder}/scratch.db").engine
        migrate(engine)
        with engine.connect() as conn:
            config = alembic_config(conn)
            heads = command.ScriptDirectory.from_config(config).get_heads()
            script = command.revision(config, message, autogenerate=True, head=tuple(heads) or "head")
    assert isinstance(script, Script)
    path = Path(script.path)
    path.write_text("".join(line for line in path.read_text().splitlines(keepends=True) if "# ###" not in line))
    subprocess.run([sys.executable, "-m", "ruff", "format", "--quiet", path], check=True)
    print(path)


if __name__ == "__main__":
    main(sys.argv[1])
