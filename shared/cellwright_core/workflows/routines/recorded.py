"""Makes a routine from what a session recorded, and repairs one from the session of a run that failed."""

import asyncio
from dataclasses import dataclass, field

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.routines import blocks
from cellwright_core.domains.routines.capture import steps_from, without_asides
from cellwright_core.domains.routines.checks import Recorded
from cellwright_core.domains.routines.parameters import with_params
from cellwright_core.domains.routines.repository import get_routine
from cellwright_core.domains.routines.runs import get_run
from cellwright_core.domains.routines.service import change_routine, insert_routine, require_small
from cellwright_core.domains.routines.templates import item_values, literal, params_of
from cellwright_core.domains.sessions.repository import SessionRow, get_session
from cellwright_core.domains.vault.repository import get_credential
from cellwright_core.infra.database.paging import MAX_LIMIT, PageRequest
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.replay import list_events
from cellwright_wire.errors import CONFLICT, INVALID_REQUEST
from cellwright_wire.routines import Repair, Routine, RoutineChanges, RoutineOptions, RunDefaults
from cellwright_wire.scopes import Scope
from cellwright_wire.steps import MAX_STEPS, RoutineStep, every_step

_GAPS = {
    "handoff.input": "A person used the live view without Record, and what they did is not among the steps.",
    "teaching.missed": "The page changed too fast for one of the person's clicks or keys to be kept. Read the steps.",
}


@dataclass
class Recording:
    actions: list[Recorded] = field(default_factory=list)
    """Those that succeeded."""
    earlier: Recorded | None = None
    """The action before those."""
    gaps: set[str] = field(default_factory=set)


async def create_routine(plane: Plane, caller: Caller, options: RoutineOptions) -> Routine:
    if options.session_id is None:
        require_small(options.steps or [])
        steps = await asyncio.to_thread(with_params, options.steps or [], options.params)
        if options.for_each:
            steps = blocks.with_loop(steps, options.for_each, [None] * len(steps))
        return await plane.db.write(insert_routine, caller, options, steps, set(options.sensitive), [])

    caller.require(Scope.SESSIONS_READ)
    session = await plane.db.read(get_session, caller.workspace_id, options.session_id)
    recording = await read_recording(plane, session)
    steps, secrets = await asyncio.to_thread(steps_from, recording.actions, options.params, options.sensitive)
    inherited = session.options.model_dump(include=set(RunDefaults.model_fields))
    given = options.session.model_dump(exclude_unset=True) if options.session else {}
    options.session = RunDefaults.model_validate(inherited | given)
    if options.credential:
        blocks.with_credential(steps, await plane.db.read(get_credential, caller, options.credential))
    pages = _pages_before(steps, recording, options)
    if options.session.profile and (form := blocks.sign_in_of(steps)):
        steps = blocks.with_optional_sign_in(steps, form)
    if options.for_each:
        steps = blocks.with_loop(steps, options.for_each, [pages.get(step.picture_url or "") for step in steps])
    return await plane.db.write(
        insert_routine, caller, options, steps, {*options.sensitive, *secrets}, sorted(recording.gaps)
    )


async def repair_routine(plane: Plane, caller: Caller, run_id: str, repair: Repair) -> Routine:
    caller.require(Scope.SESSIONS_READ)
    run = await plane.db.read(get_run, caller.workspace_id, run_id)
    routine = await plane.db.read(get_routine, caller.workspace_id, run.routine_id)
    if not run.error or run.error.step is None or not run.session_id:
        raise CONFLICT("Only a run that failed at a step can repair its routine.")
    if run.routine_version != routine.version:
        raise CONFLICT(f"That run was of version {run.routine_version}, and the routine is now at {routine.version}.")
    session = await plane.db.read(get_session, caller.workspace_id, run.session_id)
    recording = await read_recording(plane, session, after=max((step.seq or 0 for step in run.steps), default=0))
    failed = [*every_step(routine.steps)][run.error.step]
    values = {name: value for name, value in run.params.items() if isinstance(value, str)}
    for item in run.items[-1:]:
        if item.status == "failed" and item.value is not None:
            values |= item_values([*every_step(routine.steps)][item.step], item.value)
    typed = {name: value for value, name in {value.strip(): name for name, value in values.items()}.items()}
    hidden = [param.name for param in routine.params if param.sensitive]
    new, secrets = await asyncio.to_thread(steps_from, recording.actions, typed, hidden, recording.earlier, typed)
    # The repaired steps return what the steps that they replace did, under the same names.
    names = [step.output for step in [*every_step(routine.steps)][run.error.step :] if step.output]
    for step, name in zip((step for step in new if step.output), names, strict=False):
        step.output = name
    if run.error.code == "check_failed" and failed.kind != "assert":  # It has happened, and led somewhere else.
        new.insert(0, failed.model_copy(update={"checks": []}))
    steps = blocks.repaired(routine.steps, run.error.step, new, keep_rest=repair.keep_rest)
    changes = RoutineChanges(steps=steps, version=routine.version, sensitive=sorted(secrets & {*params_of(steps)}))
    return await plane.db.write(change_routine, caller, routine.id, changes, sorted(recording.gaps))


async def read_recording(plane: Plane, session: SessionRow, after: int = 0) -> Recording:
    """A recording with a hole in it is refused, since its routine would skip a step."""
    found = Recording()
    cursor, seen = None, set()
    while True:
        events = await list_events(plane, session, ["action", *_GAPS], PageRequest(cursor, MAX_LIMIT))
        for event in events.data:
            if event.type in _GAPS:
                found.gaps.add(_GAPS[event.type])
                continue
            seen.add(seq := int(str(event.data["seq"])))
            if seq <= after:
                found.earlier = event.data
            elif event.data.get("truncated"):
                raise CONFLICT("An action of this session was too large to record. Give the routine's steps instead.")
            elif event.data["ok"]:
                found.actions.append({**event.data, "picture_url": f"/v1/sessions/{session.id}/steps/{seq}/picture"})
        if len(found.actions) > MAX_STEPS:
            raise INVALID_REQUEST(f"session_id: that session has more actions than a routine's {MAX_STEPS} steps")
        if not (cursor := events.next_cursor):
            break
    found.actions = without_asides(found.actions, found.earlier)
    if not found.actions:
        raise INVALID_REQUEST(
            f"session_id: no action has succeeded in that session{' since the run failed' * bool(after)}. Raw CDP "
            "commands are not actions, and a person's clicks are kept only after they press Record."
        )
    if len(seen) < max(seen):
        raise CONFLICT("This session's recording lacks some of its actions. Record it again, or give the steps.")
    return found


def _pages_before(steps: list[RoutineStep], recording: Recording, options: RoutineOptions) -> dict[str, RoutineStep]:
    """A step that opens the page on which each step began, by that step's picture."""
    if not options.for_each:
        return {}
    pairs = [
        pair for pair in zip(recording.actions, recording.actions[1:], strict=False) if pair[0]["url"][:4] == "http"
    ]
    ways = [RoutineStep(action={"type": "navigate", "url": literal(before["url"])}) for before, _ in pairs]
    used = {name: value for name, value in options.params.items() if name in params_of(steps)}
    pictures = [action["picture_url"] for _, action in pairs]
    return dict(zip(pictures, with_params(ways, used, eager=False), strict=True))
