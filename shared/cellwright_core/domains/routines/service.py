"""Making, editing and deleting routines."""

from collections.abc import Collection, Mapping, Sequence

from pydantic_core import to_json
from sqlalchemy import Connection, Table, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.routines.parameters import looks_secret
from cellwright_core.domains.routines.repository import get_routine
from cellwright_core.domains.routines.review import check_setting, check_steps, warnings_of
from cellwright_core.domains.routines.runs import end_run
from cellwright_core.domains.routines.schedules import pause_schedules_of_others, require_schedules_can_run
from cellwright_core.domains.routines.tables import routines, runs, schedules
from cellwright_core.domains.routines.templates import params_of, placeholders_of
from cellwright_core.domains.routines.versions import keep_version
from cellwright_core.infra.database.schema import now
from cellwright_wire.errors import CONFLICT, INVALID_REQUEST, TOO_LARGE
from cellwright_wire.ids import new_id
from cellwright_wire.routines import (
    CANCELLED,
    MAX_PARAMS,
    Parameter,
    Routine,
    RoutineChanges,
    RoutineOptions,
    RunDefaults,
)
from cellwright_wire.steps import RoutineStep, every_step

MAX_ROUTINE_BYTES = 2**21


def change_routine(
    conn: Connection, caller: Caller, routine_id: str, changes: RoutineChanges, gaps: Sequence[str] = ()
) -> Routine:
    """Runs that have been asked for keep the steps that they had."""
    routine = get_routine(conn, caller.workspace_id, routine_id, lock=True)
    changes.require_fresh(routine, "routine")
    if changes.version not in (None, routine.version):
        raise CONFLICT(
            f"This edit is of version {changes.version}, but the routine is now at version {routine.version}. "
            "Read it again, and make the change there."
        )
    steps, session = changes.steps or routine.steps, changes.session or routine.session
    examples = {param.name: param.example for param in routine.params}
    sensitive = {param.name for param in routine.params if param.sensitive} | set(changes.sensitive)
    routine.params = parameters_of(steps, examples, sensitive, named=changes.sensitive)
    if (steps, session.model_dump()) != (routine.steps, routine.session.model_dump()):
        check_setting(conn, caller, steps, session)
        keep_version(conn, routine)
        routine.steps, routine.session, routine.version = steps, session, routine.version + 1
        routine.warnings = [*gaps, *warnings_of(steps)]
        require_schedules_can_run(conn, caller, routine)
        pause_schedules_of_others(conn, caller, routine.id)
    routine.name = changes.name or routine.name
    if "description" in changes.model_fields_set:
        routine.description = changes.description
    routine.updated_at = now()
    conn.execute(routines.update().where(routines.c.id == routine.id).values(routine.model_dump()))
    for table in (runs, schedules) if changes.sensitive else ():
        _forget_values(conn, table, routine.id, changes.sensitive)
    record(conn, caller, "routine.changed", routine.id, {"name": routine.name, "version": routine.version})
    return routine


def delete_routine(conn: Connection, caller: Caller, routine_id: str) -> Routine:
    routine = get_routine(conn, caller.workspace_id, routine_id, lock=True)
    for run_id in conn.scalars(
        select(runs.c.id).where(runs.c.routine_id == routine.id, runs.c.ended_at.is_(None))
    ).all():
        end_run(conn, run_id, CANCELLED("Its routine was deleted."))
    conn.execute(routines.delete().where(routines.c.id == routine.id))
    record(conn, caller, "routine.deleted", routine.id, {"name": routine.name})
    return routine


def insert_routine(
    conn: Connection,
    caller: Caller,
    options: RoutineOptions,
    steps: list[RoutineStep],
    sensitive: set[str],
    gaps: list[str],
) -> Routine:
    routine = Routine(
        id=new_id("rtn"),
        name=options.name,
        description=options.description,
        version=1,
        params=parameters_of(steps, options.params, sensitive, named=[*options.params, *options.sensitive]),
        steps=steps,
        session=options.session or RunDefaults(),
        warnings=[*gaps, *warnings_of(steps)],
        created_at=(created_at := now()),
        updated_at=created_at,
    )
    check_setting(conn, caller, steps, routine.session)
    conn.execute(routines.insert(), routine.model_dump() | {"workspace_id": caller.workspace_id})
    record(conn, caller, "routine.created", routine.id, {"name": routine.name})
    return routine


def parameters_of(
    steps: list[RoutineStep], examples: Mapping[str, str | None], sensitive: set[str], *, named: Collection[str]
) -> list[Parameter]:
    require_small(steps)
    check_steps(steps)
    names = params_of(steps)
    if len(names) > MAX_PARAMS:
        raise INVALID_REQUEST(f"steps: at most {MAX_PARAMS} parameters")
    if unused := sorted(set(named) - set(names)):
        raise INVALID_REQUEST(f"params: no step has {', '.join(unused)}. Give each value exactly as it was typed.")
    secret = sensitive | set(filter(looks_secret, names)) | _typed_into_secret_fields(steps)
    loops = [step for step in every_step(steps) if step.kind == "for_each" and step.loop.items in names]
    lists = {step.loop.items for step in loops}
    secret |= {step.loop.items for step in loops if step.loop.variable in _typed_into_secret_fields(step.steps)}
    elsewhere = [step for step in every_step(steps) if not any(step is inner for inner in every_step(loops))]
    if both := sorted(lists & {name for step in elsewhere for name in placeholders_of(step)}):
        raise INVALID_REQUEST(f"steps: {both[0]} is a list, so only the steps of its for_each can use it")
    return [
        Parameter(
            name=name,
            sensitive=name in secret,
            is_list=name in lists,
            example=None if name in secret else examples.get(name),
        )
        for name in names
    ]


def _typed_into_secret_fields(steps: list[RoutineStep]) -> set[str]:
    fills = [RoutineStep(action=step.action) for step in every_step(steps) if step.target and step.target.sensitive]
    return {name.partition(".")[0] for step in fills for name in placeholders_of(step)}


def require_small(steps: list[RoutineStep]) -> None:
    if len(to_json(steps)) > MAX_ROUTINE_BYTES:
        raise TOO_LARGE(f"A routine's steps may have {MAX_ROUTINE_BYTES // 2**20} MiB as JSON.")


def _forget_values(conn: Connection, table: Table, routine_id: str, names: list[str]) -> None:
    for row_id, params in conn.execute(
        select(table.c.id, table.c.params).where(table.c.routine_id == routine_id)
    ).all():
        if shown := [name for name in names if params.get(name) is not None]:
            conn.execute(table.update().where(table.c.id == row_id).values(params=params | dict.fromkeys(shown)))
            if table is runs:
                items = conn.execute(select(runs.c["items"]).where(runs.c.id == row_id)).scalar_one()
                hidden = [item | {"value": None} for item in items]
                conn.execute(runs.update().where(runs.c.id == row_id).values({"items": hidden}))
