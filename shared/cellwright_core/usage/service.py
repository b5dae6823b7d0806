"""Metering."""

from sqlalchemy import Connection

from cellwright_core.keys.auth import Caller
from cellwright_core.sessions.rows import SessionRow
from cellwright_core.store.schema import now, upsert
from cellwright_core.usage.tables import artifact_usage, session_usage
from cellwright_wire.ids import new_id


def record_session_usage(conn: Connection, row: SessionRow) -> bool:
    """One row for each closed session, however often this runs. True the first time."""
    assert row.ended_at is not None
    statement = upsert(conn, session_usage).values(
        session_id=row.id,
        workspace_id=row.workspace_id,
        key_id=row.key_id,
        ended_at=row.ended_at,
        instance_seconds=(row.ended_at - row.created_at).total_seconds(),
        egress_bytes=row.egress_bytes or 0,
    )
    return conn.execute(statement.on_conflict_do_nothing().returning(session_usage.c.session_id)).first() is not None


def meter_stored_bytes(conn: Connection, workspace_id: str, change: int) -> None:
    """Call it in the transaction that indexes an object, and with a negative change in the one that forgets it."""
    conn.execute(
        artifact_usage.insert(),
        {"id": new_id("use"), "workspace_id": workspace_id, "at": now(), "stored_bytes": change},
    )


def meter_download(conn: Connection, caller: Caller, size: int) -> None:
    whose = {"workspace_id": caller.workspace_id, "key_id": caller.key_id}
    conn.execute(
        artifact_usage.insert(), {"id": new_id("use"), **whose, "at": now(), "downloads": 1, "download_bytes": size}
    )
