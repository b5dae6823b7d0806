"""Makes a routine from what a session recorded."""

import asyncio

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.routines.capture import Recorded, steps_from, with_params
from cellwright_core.domains.routines.service import insert_routine, require_small
from cellwright_core.domains.sessions.repository import SessionRow, get_session
from cellwright_core.infra.database.paging import MAX_LIMIT, PageRequest
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.replay import list_events
from cellwright_wire.errors import CONFLICT, INVALID_REQUEST
from cellwright_wire.routines import (
    MAX_STEPS,
    Routine,
    RoutineOptions,
)
from cellwright_wire.scopes import Scope


async def create_routine(plane: Plane, caller: Caller, options: RoutineOptions) -> Routine:
    sensitive = set(options.sensitive)
    if options.session_id is not None:
        caller.require(Scope.SESSIONS_READ)
        session = await plane.db.read(get_session, caller.workspace_id, options.session_id)
        actions = await recorded_actions(plane, session)
        steps, secrets = await asyncio.to_thread(steps_from, actions, options.params, sensitive)
        sensitive |= secrets
    else:
        require_small(options.steps or [])
        steps = await asyncio.to_thread(with_params, options.steps or [], options.params)
    return await plane.db.write(insert_routine, caller, options, steps, sensitive)


async def recorded_actions(plane: Plane, session: SessionRow) -> list[Recorded]:
    """Those that succeeded. A recording with a hole in it is refused, since its routine would skip a step."""
    kept: list[Recorded] = []
    cursor, seen = None, set()
    while True:
        events = await list_events(plane, session, ["action"], PageRequest(cursor, MAX_LIMIT))
        for event in events.data:
            if event.data.get("truncated"):
                raise CONFLICT("An action of this session was too large to record. Give the routine's steps instead.")
            seen.add(int(str(event.data["seq"])))
            kept += [event.data] if event.data["ok"] else []
        if len(kept) > MAX_STEPS:
            raise INVALID_REQUEST(f"session_id: that session has more actions than a routine's {MAX_STEPS} steps")
        if not (cursor := events.next_cursor):
            break
    if not kept:
        raise INVALID_REQUEST("session_id: no action has succeeded in that session. Raw CDP commands are not actions.")
    if len(seen) < max(seen):
        raise CONFLICT("This session's recording lacks some of its actions. Record it again, or give the steps.")
    return kept
