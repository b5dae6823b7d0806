"""Putting a session to sleep: its node stops it, the plane stores its folder, and only then is the node's copy dropped.

Whoever finds a session stopped in that way finishes the work, so a heartbeat does if the first caller has died.
"""

from contextlib import suppress
from datetime import datetime, timedelta

import structlog
from redis.exceptions import RedisError
from sqlalchemy import Connection, select

from cellwright_core.domains.nodes.repository import find_node
from cellwright_core.domains.profiles.repository import Save, commit_version, discard_version
from cellwright_core.domains.sessions.attempts import settle_attempts
from cellwright_core.domains.sessions.repository import (
    MAX_SLEEP,
    SessionRow,
    load_session,
    load_with_node,
    update_session,
)
from cellwright_core.domains.sessions.service import emit_session, request_close
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.routing.slots import Slot
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.checkpoints import Checkpoint, commit_checkpoint, fetch_checkpoint
from cellwright_core.workflows.placements.turns import turn
from cellwright_core.workflows.sessions.metering import record_placement_usage
from cellwright_core.workflows.sessions.profile_save import fetch_save
from cellwright_protocol.nodes import PLACEMENT_HEADER, Outcome, SessionState, Sleep
from cellwright_wire.errors import CONFLICT, UNAVAILABLE, CellwrightError, NotFoundError
from cellwright_wire.sessions import EndReason

log = structlog.get_logger()

VACATE_PLACEMENT = TaskKind("vacate_placement")

_HEAD_START = timedelta(seconds=2)
_STOP_S = 45


async def sleep_session(plane: Plane, row: SessionRow, order: Sleep) -> SessionRow:
    """The sleeping session. Safe to repeat."""
    if row.purpose != "session":
        raise CONFLICT("This session belongs to a scrape, a crawl or a run, so it cannot sleep.")
    if row.status == "waking":
        async with turn(plane, row.id):
            row = await plane.db.read(load_session, row.id)
    if row.status == "running" and (node := await plane.db.read(find_node, row.node_id)):
        with suppress(NotFoundError):  # Another caller has finished with it.
            path, timeout_s = f"/sessions/{row.id}/sleep", order.wait_s + _STOP_S
            await plane.nodes.call(node, "POST", path, order, headers=row.headers, timeout_s=timeout_s)
        before, row = row, await store_sleep(plane, row.id)
        if (row.status, row.placement) == ("running", before.placement):
            raise UNAVAILABLE("The session is ending on its node, so it did not go to sleep. Read it again shortly.")
    row.require_running()
    return row


async def store_sleep(plane: Plane, session_id: str) -> SessionRow:
    """It does nothing unless the session has stopped on its node in order to sleep."""
    async with turn(plane, session_id):
        row, node = await plane.db.read(load_with_node, session_id)
        if row.status != "running" or node is None:
            return row
        try:
            reply = await plane.nodes.call(node, "GET", f"/sessions/{row.id}", headers=row.headers, timeout_s=_STOP_S)
            if not ((outcome := SessionState.model_validate_json(reply).outcome) and outcome.asleep):
                return row
            last = await fetch_checkpoint(plane, row, node)
        except NotFoundError:
            return await plane.db.read(load_session, session_id)
        save = await fetch_save(plane, row, node, outcome) if row.options.saves_profile else None
        asleep = await plane.db.write(_commit, row, outcome, last, save)
        if asleep.status == "sleeping":
            with suppress(RedisError):  # The task is still there.
                await plane.slots.release(row.slot)
            plane.background.spawn(_discard_copy(plane, row.slot))
        return asleep


def mark_asleep(conn: Connection, row: SessionRow, at: datetime, *, host_lost: bool) -> SessionRow:
    """Ends the placement of a running session, whose row is locked, and whose mirror is all that is left of it."""
    at = row.within_placement(at)
    record_placement_usage(conn, row, at)
    slot = row.slot
    subject = f"{slot.workspace_id}/{slot.session_id}/{slot.node_id}/{slot.placement}"
    add_task(conn, VACATE_PLACEMENT, subject, not_before=now() + _HEAD_START)
    if row.options.durable:
        settle_attempts(conn, row.id, host_lost=host_lost)
    times = {"slept_at": at, "expires_at": at + MAX_SLEEP, "earlier_seconds": row.awake_seconds(at)}
    saved = False if host_lost and row.options.saves_profile else row.profile_saved
    row = update_session(conn, row, status="sleeping", node_id="", host_lost=host_lost, profile_saved=saved, **times)
    emit_session(conn, "session.slept", row)
    return row


async def vacate_placement(plane: Plane, subject: str) -> None:
    workspace_id, session_id, node_id, placement = subject.split("/")
    slot = Slot(session_id, workspace_id, node_id, now(), int(placement))
    await plane.slots.release(slot)
    await _discard_copy(plane, slot)


async def end_long_sleeps(plane: Plane) -> None:
    overdue = select(sessions.c.id).where(sessions.c.status == "sleeping", sessions.c.expires_at <= now())
    for session_id in await plane.db.read(lambda conn: conn.scalars(overdue).all()):
        await plane.db.write(_close_if_overdue, session_id)


def _close_if_overdue(conn: Connection, session_id: str) -> None:
    row = load_session(conn, session_id, lock=True)
    if row.status == "sleeping" and row.expires_at <= now():
        request_close(conn, session_id, EndReason.SLEEP_LIMIT)


async def _discard_copy(plane: Plane, slot: Slot) -> None:
    """If this fails, the reply to the node's next heartbeat has it done."""
    if node := await plane.db.read(find_node, slot.node_id):
        with suppress(CellwrightError):
            headers = {PLACEMENT_HEADER: str(slot.placement)}
            await plane.nodes.call(node, "DELETE", f"/sessions/{slot.session_id}/copy", headers=headers, timeout_s=10)


def _commit(conn: Connection, row: SessionRow, outcome: Outcome, last: Checkpoint, save: Save | None) -> SessionRow:
    if (current := commit_checkpoint(conn, row, last)) is None:
        if save:
            discard_version(conn, save.profile, save.version.version)
        return load_session(conn, row.id)
    if row.options.saves_profile:
        current = update_session(conn, current, profile_saved=bool(save and save.whole))
    asleep = mark_asleep(conn, current, outcome.ended_at, host_lost=False)
    if save and asleep.slept_at:
        commit_version(conn, save.profile, save.version, asleep.slept_at)
    return asleep
