"""Closing a session, in phases that can each be repeated.

The caller waits for the first, in which the node stops the session and SQL records how it ended. A task does
the rest: the node gives up what it kept, usage is written, and the route is dropped.
"""

import asyncio

import structlog
from redis.exceptions import RedisError
from sqlalchemy import Connection, bindparam

from cellwright_core.nodes.records import Node
from cellwright_core.nodes.registry import find_node
from cellwright_core.plane import Plane
from cellwright_core.sessions.rows import SessionRow, live_sessions_on, load_session
from cellwright_core.sessions.tables import is_live, sessions
from cellwright_core.store.schema import now
from cellwright_core.tasks.service import TaskKind, add_task
from cellwright_core.usage.service import record_session_usage
from cellwright_wire.errors import CellwrightError, NotFoundError, UnavailableError
from cellwright_wire.nodes import UNKNOWN_SESSION, Outcome, SessionState, Stop
from cellwright_wire.sessions import EndReason

log = structlog.get_logger()

STOP_SESSION = TaskKind("stop_session")
FINISH_SESSION = TaskKind("finish_session")

_STOP_TIMEOUT_S = 30
_UPDATE_IF_LIVE = sessions.update().where(sessions.c.id == bindparam("session_id"), is_live)


async def close_session(plane: Plane, row: SessionRow, reason: EndReason) -> SessionRow:
    """The closed session. If its node is away it stays `closing`, and a task closes it once it can."""
    if row.status == "closed":
        return row
    try:
        return await _stop(plane, row, row.end_reason or reason)
    except UnavailableError:
        return await plane.db.write(request_close, row.id, reason)


async def close_sessions_on(plane: Plane, node_id: str, reason: EndReason) -> None:
    rows = await plane.db.read(live_sessions_on, node_id)
    await asyncio.gather(*(close_session(plane, row, reason) for row in rows))


async def close_if_ended(plane: Plane, row: SessionRow) -> None:
    """Closes a session that ended on its node (idle, aged, crashed), or that its node no longer has."""
    if row.status != "closed" and (node := await plane.db.read(find_node, row.node_id)):
        try:
            state = SessionState.model_validate_json(await plane.nodes.call(node, "GET", _path(row), timeout_s=3))
            if state.outcome is None:
                return
        except NotFoundError:
            pass
        await close_session(plane, row, EndReason.NODE_LOST)


def request_close(conn: Connection, session_id: str, reason: EndReason) -> SessionRow:
    """Has a task close the session."""
    running = (sessions.c.id == session_id) & (sessions.c.status == "running")
    if conn.execute(sessions.update().where(running).values(status="closing", end_reason=reason)).rowcount:
        add_task(conn, STOP_SESSION, session_id)
    return load_session(conn, session_id)


def mark_closed(conn: Connection, row: SessionRow, outcome: Outcome) -> SessionRow:
    """Records the outcome, unless another has been recorded."""
    values = {
        "status": "closed",
        "end_reason": outcome.reason,
        "ended_at": min(max(outcome.ended_at, row.created_at), now()),
        "actions": outcome.actions,
        "egress_bytes": outcome.egress_bytes,
        "sealed_proxy": None,
    }
    if not conn.execute(_UPDATE_IF_LIVE, {"session_id": row.id, **values}).rowcount:
        return load_session(conn, row.id)
    add_task(conn, FINISH_SESSION, row.id)
    return row.model_copy(update=values)


async def stop_session(plane: Plane, session_id: str) -> None:
    row = await plane.db.read(load_session, session_id)
    if row.status != "closed":
        await _stop(plane, row, row.end_reason or EndReason.CLOSED)


async def finish_session(plane: Plane, session_id: str) -> None:
    row, node = await plane.db.read(_with_node, session_id)
    await plane.db.write(record_session_usage, row)
    await plane.slots.release(row.slot)
    if node is not None:  # A lost node is told by the reply to its next heartbeat.
        await plane.nodes.call(node, "DELETE", _path(row))


async def _stop(plane: Plane, row: SessionRow, reason: EndReason) -> SessionRow:
    outcome = Outcome(reason=EndReason.NODE_LOST, ended_at=now())
    if node := await plane.db.read(find_node, row.node_id):
        try:
            stop = Stop(reason=reason)
            reply = await plane.nodes.call(node, "POST", f"{_path(row)}/stop", stop, timeout_s=_STOP_TIMEOUT_S)
            outcome = Outcome.model_validate_json(reply)
        except CellwrightError as error:
            if not UNKNOWN_SESSION.matches(error):
                raise
    row = await plane.db.write(mark_closed, row, outcome)
    try:
        await plane.slots.release(row.slot)
    except RedisError as error:
        log.warning("slot left to the closing task", session=row.id, error=str(error))
    return row


def _with_node(conn: Connection, session_id: str) -> tuple[SessionRow, Node | None]:
    row = load_session(conn, session_id)
    return row, find_node(conn, row.node_id)


def _path(row: SessionRow) -> str:
    return f"/sessions/{row.id}"
