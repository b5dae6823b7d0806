"""Announces each hand-off's start and end once, also when nobody is there to report the end."""

from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.live.help import answer_by_handoff
from cellwright_core.domains.live.tables import handoffs
from cellwright_core.domains.nodes.repository import find_node
from cellwright_core.domains.sessions.repository import load_session
from cellwright_core.domains.webhooks.outbox import emit
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.infra.nodes.client import NodeClient
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_wire.errors import CellwrightError
from cellwright_wire.live import Control, Handoff

FOLLOW_HANDOFF = TaskKind("follow_handoff")

_LOOK_EVERY = timedelta(seconds=2)


def announce(conn: Connection, caller: Caller, handoff: Handoff) -> None:
    started = handoff.model_copy(update={"ended_at": None, "end_reason": None})
    insert = upsert(conn, handoffs).values(workspace_id=caller.workspace_id, **started.model_dump())
    if conn.execute(insert.on_conflict_do_nothing().returning(handoffs.c.id)).first():
        emit(conn, caller.workspace_id, "handoff.started", started)
        record(conn, caller, "handoff.started", handoff.session_id, {"holder": handoff.holder})
        add_task(conn, FOLLOW_HANDOFF, handoff.id)
    if handoff.ended_at:
        _announce_end(conn, handoff)


async def follow_handoff(db: Database, nodes: NodeClient, handoff_id: str) -> datetime | None:
    """A node has no way to SQL, so it is asked until the hand-off is over."""
    found = await db.read(_unfinished, handoff_id)
    if found is None:
        return None
    handoff, node = found
    if node:
        try:
            path = f"/sessions/{handoff.session_id}/live/handoffs/{handoff.id}"
            known = Control.model_validate_json(await nodes.call(node, "GET", path)).handoff
        except CellwrightError:  # It is restarting, or the session is ending, which SQL will soon say.
            return now() + _LOOK_EVERY
        # The node forgets a hand-off only after many later ones.
        handoff = known or handoff.model_copy(update={"ended_at": now(), "end_reason": "replaced"})
    if not handoff.ended_at:
        return now() + _LOOK_EVERY
    await db.write(_announce_end, handoff)
    return None


def _unfinished(conn: Connection, handoff_id: str) -> tuple[Handoff, Node | None] | None:
    query = select(handoffs).where(handoffs.c.id == handoff_id, handoffs.c.ended_at.is_(None))
    if (row := conn.execute(query).mappings().first()) is None:
        return None
    handoff = Handoff.model_validate(row)
    session = load_session(conn, handoff.session_id)
    if session.status == "running" and (node := find_node(conn, session.node_id)):
        return handoff, node
    return handoff.model_copy(update={"ended_at": session.ended_at or now(), "end_reason": "session_closed"}), None


def _announce_end(conn: Connection, handoff: Handoff) -> None:
    ending = (
        handoffs.update()
        .where(handoffs.c.id == handoff.id, handoffs.c.ended_at.is_(None))
        .values(ended_at=handoff.ended_at, end_reason=handoff.end_reason)
    )
    if workspace_id := conn.scalar(ending.returning(handoffs.c.workspace_id)):
        emit(conn, workspace_id, "handoff.ended", handoff)
        answer_by_handoff(conn, handoff)
