"""Metering."""

from sqlalchemy import Connection

from cellwright_core.sessions.rows import SessionRow
from cellwright_core.store.schema import upsert
from cellwright_core.usage.tables import session_usage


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
