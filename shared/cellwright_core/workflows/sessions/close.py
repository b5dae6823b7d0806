"""Closing a session, in phases that can each be repeated.

The caller waits for the first, in which the node stops the session, its profile is saved, and SQL records how it
ended. Tasks do the rest: the recording is spooled and pulled, usage is written, and the route is dropped.
Whoever closes a session goes on to do all of that but the pull, which is cheaper than a job, and drops its task.
"""

import asyncio
from contextlib import suppress
from datetime import datetime, timedelta

import structlog
from redis.exceptions import RedisError
from sqlalchemy import Connection, bindparam

from cellwright_core.domains.nodes.repository import find_node
from cellwright_core.domains.profiles.repository import Save, commit_version, discard_version, find_profile
from cellwright_core.domains.recordings.repository import expect_bundle
from cellwright_core.domains.sessions.repository import SessionRow, get_session, live_sessions_on, load_session
from cellwright_core.domains.sessions.service import lost_outcome, request_close
from cellwright_core.domains.sessions.tables import is_live, sessions
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.tasks.queues import YIELD_TO_REPLY_S
from cellwright_core.infra.tasks.repository import TaskKind, add_task, drop_task
from cellwright_core.plane import Plane
from cellwright_core.workflows.sessions.metering import record_session_usage
from cellwright_core.workflows.sessions.profile_save import fetch_save
from cellwright_protocol.nodes import UNKNOWN_SESSION, Outcome, SessionState, Stop
from cellwright_wire.errors import CellwrightError, NotFoundError, UnavailableError
from cellwright_wire.sessions import EndReason

log = structlog.get_logger()

FINISH_SESSION = TaskKind("finish_session")

_STOP_TIMEOUT_S = 30
_HEAD_START = timedelta(seconds=2)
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


async def close_if_ended(plane: Plane, row: SessionRow, wait_s: float = 3) -> None:
    """Closes a session that ended on its node (idle, aged, crashed), or that its node no longer has."""
    if row.status != "closed" and (node := await plane.db.read(find_node, row.node_id)):
        try:
            state = SessionState.model_validate_json(await plane.nodes.call(node, "GET", _path(row), timeout_s=wait_s))
            if state.outcome is None:
                return
        except NotFoundError:
            pass
        await close_session(plane, row, EndReason.NODE_LOST)


async def await_save(plane: Plane, workspace_id: str, profile_name: str) -> None:
    """A profile's writer may have just ended on its node, as when a CDP client closes it. Its save comes first."""
    profile = await plane.db.read(find_profile, workspace_id, profile_name)
    if profile and profile.held_by:
        # If its node is away it still holds the lease, and readers get the last save.
        with suppress(UnavailableError, NotFoundError):
            holder = await plane.db.read(get_session, workspace_id, profile.held_by)
            await close_if_ended(plane, holder, _STOP_TIMEOUT_S)


def mark_closed(
    conn: Connection, row: SessionRow, outcome: Outcome, save: Save | None = None, finish_at: datetime | None = None
) -> SessionRow:
    """Records the outcome, unless another has been recorded. The profile's save commits as its lease ends."""
    ended_at = min(max(outcome.ended_at, row.created_at), row.expires_at, now())
    values = {
        "status": "closed",
        "end_reason": outcome.reason,
        "ended_at": ended_at,
        "actions": outcome.actions,
        "failed_steps": outcome.failed_steps,
        "egress_bytes": outcome.egress_bytes,
        "sealed_proxy": None,
        "restrictions": sorted({*row.restrictions, *outcome.restrictions}),
        "profile_saved": bool(save and save.whole) if row.options.saves_profile else None,
    }
    if not conn.execute(_UPDATE_IF_LIVE, {"session_id": row.id, **values}).rowcount:
        if save:
            discard_version(conn, save.profile, save.version.version)
        return load_session(conn, row.id)
    if save:
        commit_version(conn, save.profile, save.version, ended_at)
    add_task(conn, FINISH_SESSION, row.id, not_before=finish_at)
    if row.options.record or outcome.downloads:
        expect_bundle(conn, row, ended_at)
    return row.model_copy(update=values)


async def stop_session(plane: Plane, session_id: str) -> None:
    row = await plane.db.read(load_session, session_id)
    if row.status != "closed":
        await _stop(plane, row, row.end_reason or EndReason.CLOSED)


async def finish_session(plane: Plane, session_id: str) -> None:
    row, node = await plane.db.read(_with_node, session_id)
    await plane.db.write(record_session_usage, row)
    await plane.slots.release(row.slot)
    await _release(plane, row, node)


async def _stop(plane: Plane, row: SessionRow, reason: EndReason) -> SessionRow:
    outcome = lost_outcome(row, now())
    save = None
    if node := await plane.db.read(find_node, row.node_id):
        try:
            stop = Stop(reason=reason)
            reply = await plane.nodes.call(node, "POST", f"{_path(row)}/stop", stop, timeout_s=_STOP_TIMEOUT_S)
            outcome = Outcome.model_validate_json(reply)
            if row.options.saves_profile and outcome.reason is not EndReason.OPEN_FAILED:
                save = await fetch_save(plane, row, node, outcome)
        except CellwrightError as error:
            if not UNKNOWN_SESSION.matches(error):
                raise
    finish_at = now() + _HEAD_START
    row = await plane.db.write(mark_closed, row, outcome, save, finish_at)
    try:
        await plane.slots.release(row.slot)
    except RedisError as error:
        log.warning("slot left to the closing task", session=row.id, error=str(error))
    else:
        plane.background.spawn(_finish_ahead(plane, row, node, finish_at))
    return row


async def _finish_ahead(plane: Plane, row: SessionRow, node: Node | None, finish_at: datetime) -> None:
    """If any of this is lost, the task is still there."""

    def meter(conn: Connection) -> None:
        record_session_usage(conn, row)
        drop_task(conn, FINISH_SESSION, row.id, finish_at)

    await asyncio.sleep(YIELD_TO_REPLY_S)
    await _release(plane, row, node)
    await plane.db.write_unsynced(meter)


async def _release(plane: Plane, row: SessionRow, node: Node | None) -> None:
    if node is not None:  # A lost node is told by the reply to its next heartbeat.
        await plane.nodes.call(node, "DELETE", _path(row))


def _with_node(conn: Connection, session_id: str) -> tuple[SessionRow, Node | None]:
    row = load_session(conn, session_id)
    return row, find_node(conn, row.node_id)


def _path(row: SessionRow) -> str:
    return f"/sessions/{row.id}"
