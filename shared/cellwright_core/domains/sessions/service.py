"""What other domains ask of a session's row: that it be closed, or announced."""

from datetime import datetime

from sqlalchemy import Connection

from cellwright_core.domains.sessions.repository import SessionRow, load_session
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.webhooks.outbox import emit
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_protocol.nodes import Outcome
from cellwright_wire.sessions import EndReason
from cellwright_wire.webhooks import EventType

STOP_SESSION = TaskKind("stop_session")


def request_close(conn: Connection, session_id: str, reason: EndReason) -> SessionRow:
    """Has a task close the session."""
    is_open = (sessions.c.id == session_id) & sessions.c.status.in_(["running", "sleeping", "waking"])
    if conn.execute(sessions.update().where(is_open).values(status="closing", end_reason=reason)).rowcount:
        add_task(conn, STOP_SESSION, session_id)
    return load_session(conn, session_id)


def lost_outcome(row: SessionRow, ended_at: datetime, reason: EndReason = EndReason.NODE_LOST) -> Outcome:
    """With the counters that SQL has, since no node can say more."""
    return Outcome(
        reason=reason,
        ended_at=ended_at,
        actions=row.actions or 0,
        failed_steps=row.failed_steps,
        egress_bytes=row.egress_bytes or 0,
    )


def emit_session(conn: Connection, event_type: EventType, row: SessionRow) -> None:
    if row.purpose == "scrape":
        return
    data = {
        "id": row.id,
        "status": row.public_status,
        "end_reason": row.end_reason,
        "key_id": row.key_id,
        "tier": row.options.tier,
        "region": row.region,
        "metadata": row.options.metadata,
        "created_at": row.created_at,
        "expires_at": row.expires_at,
        "ended_at": row.ended_at,
        "instance_seconds": row.ended_at and row.awake_seconds(row.ended_at),
        "actions": row.actions,
        "egress_bytes": row.egress_bytes,
    }
    emit(conn, row.workspace_id, event_type, data)
