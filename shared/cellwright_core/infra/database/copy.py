"""Copies one database into another, in either direction between SQLite and Postgres. Backups and moves both use it."""

from sqlalchemy import Connection, Engine, func, select

from cellwright_core.infra.database.migrate import all_tables, migrate
from cellwright_wire.errors import CONFLICT

_BATCH = 500
# A node that has only said hello to a new database is no reason to refuse it.
_REPLACED = ("nodes", "tasks")


def require_empty(target: Engine) -> None:
    migrate(target)
    with target.connect() as conn:
        _require_no_rows(conn)


def copy_database(source: Engine, target: Engine) -> int:
    """All rows as of one moment, or none. The target must be empty. Returns how many there were."""
    migrate(source)
    migrate(target)
    tables, copied = all_tables().sorted_tables, 0
    with source.connect() as reading, target.begin() as writing:
        for conn in (reading, writing):
            if conn.dialect.name == "sqlite":
                conn.exec_driver_sql("BEGIN")
        if source.dialect.name != "sqlite":
            reading.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        _require_no_rows(writing)
        for name in _REPLACED:
            writing.execute(all_tables().tables[name].delete())
        for table in tables:
            rows = reading.execute(select(table).order_by(*table.primary_key).execution_options(yield_per=_BATCH))
            for batch in rows.mappings().partitions():
                writing.execute(table.insert(), list(map(dict, batch)))
                copied += len(batch)
    return copied


def _require_no_rows(conn: Connection) -> None:
    for table in all_tables().sorted_tables:
        if table.name not in _REPLACED and conn.scalar(select(func.count()).select_from(table)):
            raise CONFLICT(f"The target database already has {table.name}. Give an empty one.")
