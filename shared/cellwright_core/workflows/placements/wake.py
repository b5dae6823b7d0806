"""Waking a session: lease the slots, write the new placement, send the mirror to its node, and only then add the route.

Until the row says `running`, no call can reach the new browser, so a wake that is cut off can simply be undone.
"""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from datetime import timedelta

import aiohttp
import structlog
from sqlalchemy import Connection

from cellwright_core.domains.profiles.repository import find_profile, take_profile
from cellwright_core.domains.sessions.repository import MAX_SLEEP, SessionRow, load_session, update_session
from cellwright_core.domains.sessions.service import emit_session, request_close
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.routing.slots import Refusal
from cellwright_core.infra.storage.base import MissingObjectError
from cellwright_core.plane import Plane
from cellwright_core.workflows.extensions.delivery import deliver_extensions
from cellwright_core.workflows.placements.allocation import explain_refusal, secrets_for, spec_of
from cellwright_core.workflows.placements.checkpoints import mirror_chunks
from cellwright_core.workflows.placements.rebuild import rebuild_routing
from cellwright_core.workflows.placements.terms import Terms, terms_on_waking
from cellwright_core.workflows.placements.turns import turn
from cellwright_protocol.nodes import Waking
from cellwright_protocol.segments import with_length
from cellwright_wire.errors import UNAVAILABLE, CellwrightError, UnavailableError
from cellwright_wire.sessions import EndReason

log = structlog.get_logger()

_MAX_TRIES = 5
_NODE_ANSWERS = aiohttp.ClientTimeout(sock_connect=3, sock_read=60)


async def wake_session(plane: Plane, session_id: str) -> SessionRow:
    """The session, which no longer sleeps: it runs, or it has ended. Two callers at once wake it once."""
    async with turn(plane, session_id):
        row, failures, refused = await plane.db.read(load_session, session_id), list[CellwrightError](), set[str]()
        deadline = time.monotonic() + plane.settings.create_wait_s
        while row.status in ("sleeping", "waking"):
            if row.status == "waking":
                row = await undo_wake(plane, row)
                continue
            if len(failures) >= _MAX_TRIES:
                raise failures[-1]
            terms = await plane.db.read(terms_on_waking, row)
            if row.expires_at <= now() or row.earlier_seconds >= terms.max_duration_s:
                reason = EndReason.SLEEP_LIMIT if row.expires_at <= now() else EndReason.MAX_DURATION
                return await plane.db.write(request_close, row.id, reason)
            slot = row.slot._replace(placement=row.placement + 1)
            node = await plane.slots.reserve(
                slot.name, row.workspace_id, terms.concurrency, terms.pool, refused, shared=slot.shared
            )
            if isinstance(node, Refusal):
                if node is Refusal.REBUILDING:
                    await rebuild_routing(plane)
                if time.monotonic() > deadline:
                    raise explain_refusal(node, terms, failures[-1] if failures else None)
                await asyncio.sleep(random.uniform(0.02, 0.2))
            else:
                try:
                    return await _place(plane, row, node, terms)
                except UnavailableError as error:
                    failures.append(error)
                    refused.add(node.id)
            row = await plane.db.read(load_session, session_id)
        return row


async def undo_wake(plane: Plane, row: SessionRow) -> SessionRow:
    """If its node did start a browser, the next heartbeat has that discarded."""
    current = await plane.db.write(back_to_sleep, row)
    if not (current.status == "running" and current.placement == row.placement):
        await plane.slots.release(row.slot)
    return current


def back_to_sleep(conn: Connection, row: SessionRow) -> SessionRow:
    current = load_session(conn, row.id, lock=True)
    if (current.status, current.placement) != ("waking", row.placement):
        return current
    assert current.slept_at
    return update_session(conn, current, status="sleeping", node_id="", expires_at=current.slept_at + MAX_SLEEP)


async def _place(plane: Plane, asleep: SessionRow, node: Node, terms: Terms) -> SessionRow:
    # Until it is written, this stands for the lease.
    row = asleep.model_copy(update={"placement": asleep.placement + 1, "node_id": node.id})
    try:
        row, notes = await plane.db.write_unsynced(_begin, asleep, node, terms)
        if not await plane.slots.confirm(row.slot):
            raise UNAVAILABLE("The server is rebuilding its list of running sessions. Try again shortly.")
        await deliver_extensions(plane, node, row.workspace_id, row.options)
        await _send(plane, row, node, notes)
        running = await plane.db.write(_mark_running, row)
    except MissingObjectError:
        log.error("a sleeping session's saved state is not in storage", session=row.id)
        await undo_wake(plane, row)
        return await plane.db.write(request_close, row.id, EndReason.NODE_LOST)
    except BaseException:
        await undo_wake(plane, row)
        raise
    await plane.slots.confirm(running.slot)
    return running


async def _send(plane: Plane, row: SessionRow, node: Node, notes: list[str]) -> None:
    secrets = await secrets_for(plane, row)
    waking = Waking(spec=spec_of(row), secrets=secrets, extent=row.extent, host_lost=row.host_lost, notes=notes)
    failures: list[Exception] = []

    async def body() -> AsyncIterator[bytes]:
        yield with_length(waking.model_dump_json().encode())
        try:
            async for chunk in mirror_chunks(plane, row):
                yield chunk
        except (MissingObjectError, CellwrightError) as error:  # aiohttp would report it as a broken connection.
            failures.append(error)

    try:
        async with plane.nodes.stream(node, "PUT", f"/sessions/{row.id}/wake", data=body(), timeout=_NODE_ANSWERS):
            pass
    except CellwrightError as error:
        raise next(iter(failures), error) from None


def _begin(conn: Connection, asleep: SessionRow, node: Node, terms: Terms) -> tuple[SessionRow, list[str]]:
    row = load_session(conn, asleep.id, lock=True)
    if (row.status, row.placement) != ("sleeping", asleep.placement):
        raise _overtaken()
    options, notes = terms.options, []
    if options.profile and options.saves_profile and not _take_profile_again(conn, row):
        options = options.model_copy(update={"profile": options.profile.model_copy(update={"save": False})})
        row = update_session(conn, row, profile_saved=False)
        notes.append("Its profile has since been used or deleted, so this session no longer saves to it.")
    placed = {"node_id": node.id, "region": node.region, "placement": row.placement + 1, "placed_at": now()}
    expires_at = now() + timedelta(seconds=terms.max_duration_s - row.earlier_seconds)
    held = {"options": options, "cdp_refusal": terms.cdp_refusal(node), "expires_at": expires_at}
    return update_session(conn, row, status="waking", **placed, **held), notes


def _take_profile_again(conn: Connection, row: SessionRow) -> bool:
    """It was free while the session slept. Saving over another session's work would lose that."""
    assert row.options.profile
    assert row.slept_at
    profile = find_profile(conn, row.workspace_id, row.options.profile.name, lock=True)
    if profile is None or profile.held_by or (profile.saved_at or profile.created_at) > row.slept_at:
        return False
    take_profile(conn, row.workspace_id, row.id, row.options.profile)
    return True


def _mark_running(conn: Connection, waking: SessionRow) -> SessionRow:
    row = load_session(conn, waking.id, lock=True)
    if (row.status, row.placement) != ("waking", waking.placement):
        raise _overtaken()
    saved = None if row.options.saves_profile else row.profile_saved
    row = update_session(conn, row, status="running", slept_at=None, profile_saved=saved)
    emit_session(conn, "session.woke", row)
    return row


def _overtaken() -> CellwrightError:
    return UNAVAILABLE("The session changed as it was being woken. Try again.")
