"""Usage of sessions that another database saw to their end."""

from sqlalchemy import Connection, select

from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.usage.repository import add_to_month, month_of
from cellwright_core.domains.usage.tables import session_usage
from cellwright_core.infra.database.schema import upsert


def set_usage(conn: Connection, row: SessionRow) -> None:
    """Counts the session, but neither announces nor bills it, since the original system may have done both."""
    assert row.ended_at is not None
    if before := conn.execute(select(session_usage).where(session_usage.c.session_id == row.id)).first():
        add_to_month(conn, row.workspace_id, month_of(before.ended_at), -before.instance_seconds)
    seconds = row.placed_seconds(row.ended_at)
    amounts = {"ended_at": row.ended_at, "instance_seconds": seconds, "egress_bytes": row.egress_bytes or 0}
    statement = upsert(conn, session_usage).values(
        session_id=row.id, workspace_id=row.workspace_id, key_id=row.key_id, **amounts
    )
    conn.execute(statement.on_conflict_do_update(index_elements=["session_id"], set_=amounts))
    add_to_month(conn, row.workspace_id, month_of(row.ended_at), seconds)
