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
from cellwright_core.domains.sessions.attempts import forget_attempts
from cellwright_core.domains.sessions.mirrors import drop_mirror
from cellwright_core.domains.sessions.repository import (
    SessionRow,
    get_session,
    live_sessions_on,
    load_session,
    load_with_node,
)
from cellwright_core.domains.sessions.service import lost_outcome, request_close
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.tasks.queues import YIELD_TO_REPLY_S
from cellwright_core.infra.tasks.repository import TaskKind, add_task, drop_task
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.wake import back_to_sleep
from cellwright_core.workflows.sessions.metering import record_session_usage
from cellwright_core.workflows.sessions.profile_save import fetch_save
from cellwright_core.workflows.sessions.sleep import mark_asleep, sleep_session, store_sleep
from cellwright_protocol.nodes import UNKNOWN_SESSION, Outcome, SessionState, Sleep, Stop
from cellwright_protocol.segments import BAD_SEGMENT
from cellwright_wire.errors import CellwrightError, NotFoundError, UnavailableError
from cellwright_wire.sessions import EndReason

log = structlog.get_logger()

FINISH_SESSION = TaskKind("finish_session")

_STOP_TIMEOUT_S = 30
_HEAD_START = timedelta(seconds=2)
_UPDATE_IF_OPEN = sessions.update().where(
    sessions.c.id == bindparam("session_id"),
    sessions.c.status != "closed",
    sessions.c.placement == bindparam("its_placement"),
    sessions.c.slept_at.is_not(None) == bindparam("is_asleep"),
)


async def close_session(plane: Plane, row: SessionRow, reason: EndReason) -> SessionRow:
    """The closed session. If its node is away it stays `closing`, and a task closes it once it can."""
    if row.status == "closed":
        return row
    try:
        return await _stop(plane, row, row.end_reason or reason)
    except UnavailableError:
        return await plane.db.write(request_close, row.id, reason)


async def end_sessions_on(plane: Plane, node_id: str) -> None:
    """For a node that is being shut down. Those that were made to outlast their browser are put to sleep."""

    async def end(row: SessionRow) -> None:
        if row.status == "running" and (row.options.on_idle == "sleep" or row.options.durable):
            with suppress(CellwrightError):
                await sleep_session(plane, row, Sleep(wait_s=2, force=True))
                return
        await close_session(plane, row, EndReason.SHUTDOWN)

    await asyncio.gather(*map(end, await plane.db.read(live_sessions_on, node_id)))


async def close_if_ended(plane: Plane, row: SessionRow, wait_s: float = 3) -> None:
    """Closes a session that ended on its node (idle, aged, crashed), or that its node no longer has.

    One that only fell asleep there, or that is durable, is left sleeping instead.
    """
    if row.status == "closed" or row.is_asleep or not (node := await plane.db.read(find_node, row.node_id)):
        return
    try:
        reply = await plane.nodes.call(node, "GET", _path(row), headers=row.headers, timeout_s=wait_s)
        if (outcome := SessionState.model_validate_json(reply).outcome) is None:
            return
    except NotFoundError:
        outcome = lost_outcome(row, now())
    if outcome.asleep and row.status == "running":
        try:
            await store_sleep(plane, row.id)
            return
        except CellwrightError as error:
            if not BAD_SEGMENT.matches(error):
                raise
            log.error("a session's state could not be taken from its node", session=row.id, error=str(error))
    current = await plane.db.write(_sleep_if_durable, row, outcome)
    if current.placement == row.placement and not current.is_asleep:
        await close_session(plane, current, EndReason.NODE_LOST)


def mark_lost(conn: Connection, row: SessionRow, at: datetime) -> None:
    """For a live session whose node is lost."""
    row = _sleep_if_durable(conn, row, lost_outcome(row, at))
    if row.status == "waking":
        back_to_sleep(conn, row)
    elif not row.is_asleep:
        mark_closed(conn, row, lost_outcome(row, at))


def _sleep_if_durable(conn: Connection, row: SessionRow, outcome: Outcome) -> SessionRow:
    current = load_session(conn, row.id, lock=True)
    is_lost = outcome.asleep or outcome.reason is EndReason.NODE_LOST
    is_current = (current.status, current.placement) == ("running", row.placement)
    if is_lost and is_current and current.options.durable and current.mirror:
        return mark_asleep(conn, current, outcome.ended_at, host_lost=True)
    return current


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
    """Records the outcome, unless the session has moved on from `row`. The profile's save commits as its lease ends."""
    ended_at = row.within_placement(outcome.ended_at)
    values = {
        "status": "closed",
        "end_reason": outcome.reason,
        "ended_at": ended_at,
        "actions": outcome.actions,
        "failed_steps": outcome.failed_steps,
        "egress_bytes": outcome.egress_bytes,
        "sealed_proxy": None,
        "restrictions": sorted({*row.restrictions, *outcome.restrictions}),
    }
    if row.is_asleep:
        values["node_id"] = ""
    elif row.options.saves_profile:
        values["profile_saved"] = bool(save and save.whole)
    which = {"session_id": row.id, "its_placement": row.placement, "is_asleep": row.is_asleep}
    if not conn.execute(_UPDATE_IF_OPEN, which | values).rowcount:
        if save:
            discard_version(conn, save.profile, save.version.version)
        return load_session(conn, row.id)
    if save:
        commit_version(conn, save.profile, save.version, ended_at)
    add_task(conn, FINISH_SESSION, row.id, not_before=finish_at)
    closed = load_session(conn, row.id) if row.options.durable else row.model_copy(update=values)
    if row.options.durable:
        forget_attempts(conn, row.id)
    if row.options.record or outcome.downloads or any(segment.downloads for segment in closed.segments):
        expect_bundle(conn, row.model_copy(update={"node_id": closed.node_id}), ended_at)
    elif closed.mirror:
        drop_mirror(conn, row.workspace_id, row.id)
    return closed


async def stop_session(plane: Plane, session_id: str) -> None:
    row = await plane.db.read(load_session, session_id)
    if row.status != "closed":
        await _stop(plane, row, row.end_reason or EndReason.CLOSED)


async def finish_session(plane: Plane, session_id: str) -> None:
    row, node = await plane.db.read(load_with_node, session_id)
    await plane.db.write(record_session_usage, row)
    await plane.slots.release(row.slot)
    await _release(plane, row, node)


async def _stop(plane: Plane, row: SessionRow, reason: EndReason) -> SessionRow:
    outcome = lost_outcome(row, now(), reason if row.is_asleep else EndReason.NODE_LOST)
    save, slot = None, row.slot
    if node := None if row.is_asleep else await plane.db.read(find_node, row.node_id):
        try:
            stop, path = Stop(reason=reason), f"{_path(row)}/stop"
            reply = await plane.nodes.call(node, "POST", path, stop, headers=row.headers, timeout_s=_STOP_TIMEOUT_S)
            outcome = Outcome.model_validate_json(reply)
            outcome.reason = reason if outcome.asleep else outcome.reason
            if row.options.saves_profile and outcome.reason is not EndReason.OPEN_FAILED:
                save = await fetch_save(plane, row, node, outcome)
        except CellwrightError as error:
            if not UNKNOWN_SESSION.matches(error):
                raise
    finish_at = now() + _HEAD_START
    row = await plane.db.write(mark_closed, row, outcome, save, finish_at)
    if row.status != "closed":  # It has fallen asleep, or woken, meanwhile.
        return await _stop(plane, row, reason)
    try:
        await plane.slots.release(slot)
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


def _path(row: SessionRow) -> str:
    return f"/sessions/{row.id}"
