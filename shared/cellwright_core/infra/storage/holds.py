"""Keeps the objects that a recent backup names, after the live database has replaced them."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.infra.storage.settings import StorageSettings
from cellwright_core.infra.storage.tables import backup_holds


def end_of_hold() -> datetime:
    return now() + timedelta(days=StorageSettings().backup_days)


def hold_prefixes(conn: Connection, prefixes: Collection[str]) -> None:
    until = end_of_hold()
    conn.execute(backup_holds.delete().where(backup_holds.c.until < now()))
    if prefixes:
        longer = {"set_": {"until": until}, "where": backup_holds.c.until < until}
        statement = upsert(conn, backup_holds).on_conflict_do_update(index_elements=["prefix"], **longer)  # type: ignore[arg-type]
        conn.execute(statement, [{"prefix": prefix, "until": until} for prefix in sorted(prefixes)])


def held_until(conn: Connection, prefix: str) -> datetime | None:
    in_force = (backup_holds.c.prefix == prefix) & (backup_holds.c.until > now())
    until: datetime | None = conn.scalar(select(backup_holds.c.until).where(in_force))
    return until
