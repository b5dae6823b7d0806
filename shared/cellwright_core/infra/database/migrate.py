"""Brings the database up to this release's schema. Any number of processes may do so at once."""

import fcntl
import importlib
from pathlib import Path

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, Engine, MetaData

from cellwright_core.infra.database.schema import metadata

_ADVISORY_LOCK = 0x63656C6C


def alembic_config(conn: Connection) -> Config:
    config = Config(attributes={"connection": conn})
    config.set_main_option("script_location", "cellwright_core.infra.database:migrations")
    return config


def migrate(engine: Engine) -> None:
    if engine.dialect.name == "sqlite":
        _migrate_sqlite(engine)
        return
    with engine.begin() as conn:
        conn.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_ADVISORY_LOCK})")
        command.upgrade(alembic_config(conn), "heads")


def _migrate_sqlite(engine: Engine) -> None:
    path = Path(str(engine.url.database))
    # A file lock, because switching to WAL does not wait for SQLite's own.
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            path.touch(mode=0o600)
        with engine.connect() as conn:
            conn.exec_driver_sql("PRAGMA journal_mode=WAL")
            # SQLite alters a table by copying it and dropping the old one, which must not cascade.
            conn.exec_driver_sql("PRAGMA foreign_keys=OFF")
            try:
                conn.exec_driver_sql("BEGIN IMMEDIATE")
                command.upgrade(alembic_config(conn), "heads")
                conn.commit()
            finally:
                conn.invalidate()


def all_tables() -> MetaData:
    """The metadata, with every domain's tables loaded."""
    for path in Path(__file__).parents[2].glob("*/*/tables.py"):
        importlib.import_module(f"cellwright_core.{path.parts[-3]}.{path.parts[-2]}.tables")
    return metadata
