"""Schedules, and their ticks. A schedule acts as whoever last set it up."""

from datetime import datetime
from typing import Any

from pydantic import model_validator
from sqlalchemy import ColumnElement, Connection, exists, func, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Actor, Caller
from cellwright_core.domains.routines.cron import next_tick
from cellwright_core.domains.routines.repository import get_routine, get_row, list_rows
from cellwright_core.domains.routines.review import check_setting
from cellwright_core.domains.routines.rights import entitled_caller, lasting_key
from cellwright_core.domains.routines.runs import (
    RunRow,
    check_options,
    check_params,
    insert_run,
    prepare_run,
    session_for,
    shown_params,
)
from cellwright_core.domains.routines.tables import runs, schedules
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.paging import PageRequest
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.outages import explain
from cellwright_core.infra.secrets.service import Secrets
from cellwright_plumbing.background import log_failure
from cellwright_wire.base import Listing
from cellwright_wire.errors import (
    CONFLICT,
    FORBIDDEN,
    AuthenticationError,
    ForbiddenError,
    InvalidRequestError,
)
from cellwright_wire.ids import new_id
from cellwright_wire.routines import Routine, RunOptions, Schedule, ScheduleChanges, ScheduleOptions, Value
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import Proxy, SessionOptions

MAX_SCHEDULES = 1000
_DUE_AT_ONCE = 500


class ScheduleRow(Schedule):
    workspace_id: str
    key_id: str
    sealed: bytes

    @model_validator(mode="before")
    @classmethod
    def _add_enabled(cls, row: Any) -> Any:
        return {**row, "enabled": row["next_run_at"] is not None}

    def describe(self) -> Schedule:
        return Schedule.model_validate(self.model_dump(include=set(Schedule.model_fields)))


async def create_schedule(db: Database, secrets: Secrets, caller: Caller, options: ScheduleOptions) -> Schedule:
    routine = await db.read(get_routine, caller.workspace_id, options.routine_id)
    schedule_id, tick = new_id("sch"), next_tick(options.cron, options.timezone, now())
    values = options.model_dump(include={"routine_id", "name", "cron", "timezone"})
    values |= await _orders(
        db, secrets, caller, schedule_id, routine, RunOptions(params=options.params, session=options.session)
    )
    values |= {"id": schedule_id, "workspace_id": caller.workspace_id, "created_at": now()}

    def insert(conn: Connection) -> Schedule:
        owner = {"key_id": lasting_key(conn, caller), "runs_as": caller.actor_id}
        get_routine(conn, caller.workspace_id, routine.id, lock=True)
        if (
            conn.execute(select(func.count()).where(schedules.c.workspace_id == caller.workspace_id)).scalar_one()
            >= MAX_SCHEDULES
        ):
            raise FORBIDDEN(f"A workspace may have {MAX_SCHEDULES} schedules. Delete one first.")
        conn.execute(schedules.insert(), values | owner | {"next_run_at": tick if options.enabled else None})
        record(conn, caller, "schedule.created", schedule_id, {"routine_id": routine.id, "cron": options.cron})
        return get_schedule(conn, caller.workspace_id, schedule_id).describe()

    return await db.write(insert)


async def change_schedule(
    db: Database, secrets: Secrets, caller: Caller, schedule_id: str, changes: ScheduleChanges
) -> Schedule:
    """Anyone may rename or pause it. Any other change makes it the caller's, without its owner's secrets."""
    before = await db.read(get_schedule, caller.workspace_id, schedule_id)
    values = changes.model_dump(include={"name", "cron", "timezone"}, exclude_none=True)
    enabled = before.enabled if changes.enabled is None else changes.enabled
    retimed = changes.cron is not None or changes.timezone is not None
    if retimed or enabled != before.enabled:
        tick = next_tick(changes.cron or before.cron, changes.timezone or before.timezone, now())
        values |= {"next_run_at": tick if enabled else None, "disabled_reason": None}
    routine = await db.read(get_routine, caller.workspace_id, before.routine_id)
    picks_profile = "profile" in changes.model_fields_set
    takes_over = bool(retimed or picks_profile or changes.params or changes.session or changes.enabled)
    if takes_over:
        kept = await _options_of(secrets, before, routine)
        if caller.actor_id != before.runs_as and Scope.WORKSPACE_MANAGE not in caller.scopes:
            shown = {name: value for name, value in kept.params.items() if before.params.get(name) is not None}
            kept = RunOptions(params=shown, session=before.session)
        options = RunOptions(params=kept.params | changes.params, session=changes.session or kept.session)
        if picks_profile:
            others = options.session.model_dump(exclude_unset=True, exclude={"profile"}) if options.session else {}
            options.session = SessionOptions(**others, **({"profile": changes.profile} if changes.profile else {}))
        values |= await _orders(db, secrets, caller, before.id, routine, options)

    def update(conn: Connection) -> Schedule:
        owner = {"key_id": lasting_key(conn, caller), "runs_as": caller.actor_id} if takes_over else {}
        if get_row(conn, schedules, caller.workspace_id, before.id, lock=True)["sealed"] != before.sealed:
            raise CONFLICT("Someone else changed this schedule just now. Read it, and try again.")
        changes.require_fresh(get_schedule(conn, caller.workspace_id, before.id).describe(), "schedule")
        if values:
            conn.execute(schedules.update().where(schedules.c.id == before.id).values(values | owner))
            record(conn, caller, "schedule.changed", before.id, {"fields": sorted(changes.model_fields_set)})
        return get_schedule(conn, caller.workspace_id, before.id).describe()

    return await db.write(update)


def get_schedule(conn: Connection, workspace_id: str, schedule_id: str) -> ScheduleRow:
    return ScheduleRow.model_validate(get_row(conn, schedules, workspace_id, schedule_id))


def list_schedules(conn: Connection, workspace_id: str, routine_id: str | None, page: PageRequest) -> Listing[Schedule]:
    rows = list_rows(conn, schedules, ScheduleRow, workspace_id, {"routine_id": routine_id}, page)
    return Listing(data=[row.describe() for row in rows.data], next_cursor=rows.next_cursor)


def delete_schedule(conn: Connection, caller: Caller, schedule_id: str) -> Schedule:
    schedule = get_schedule(conn, caller.workspace_id, schedule_id)
    conn.execute(schedules.delete().where(schedules.c.id == schedule.id))
    record(conn, caller, "schedule.deleted", schedule.id)
    return schedule.describe()


def require_schedules_can_run(conn: Connection, editor: Caller, routine: Routine) -> None:
    """Refuses an edit after which an enabled schedule's next tick could only fail."""
    enabled = select(schedules).where(schedules.c.routine_id == routine.id, schedules.c.next_run_at.is_not(None))
    for schedule in map(ScheduleRow.model_validate, conn.execute(enabled).mappings().all()):
        # A sealed value is not opened here, so one of the right shape stands in for it.
        values: dict[str, Value] = {
            param.name: ([] if param.is_list else "1") if (shown := schedule.params[param.name]) is None else shown
            for param in routine.params
            if param.name in schedule.params
        }
        try:
            check_params(routine, values)
            check_setting(conn, editor, routine.steps, session_for(routine, schedule.session))
        except InvalidRequestError as error:
            raise CONFLICT(
                f"This edit would break the schedule {schedule.name or schedule.id} ({error.detail}). "
                "Pause it, save the edit, and then enable it with what it lacks."
            ) from None


def pause_schedules_of_others(conn: Connection, editor: Caller, routine_id: str) -> None:
    """New steps would otherwise get the rights and the passwords of whoever made the schedule."""
    if Scope.WORKSPACE_MANAGE not in editor.scopes:
        reason = f"{editor.name} changed its routine's steps. Read them, then enable it again."
        theirs = (schedules.c.routine_id == routine_id) & (schedules.c.runs_as != editor.actor_id)
        _pause(conn, theirs, reason)


async def fire_due_schedules(db: Database, secrets: Secrets) -> None:
    """Any number of workers may do this at once. However many ticks were missed, one run makes up for them."""
    for schedule in await db.read(_due, now()):
        try:
            await _fire(db, secrets, schedule)
        except (AuthenticationError, ForbiddenError, InvalidRequestError) as refusal:
            await db.write(_pause, _unchanged(schedule), refusal.detail)
        except Exception as error:  # It is still due, and must not hold up the others.
            log_failure("firing a schedule", explain(error))


def skip_missed_ticks(conn: Connection) -> None:
    """For a restored database: the system that it came from may have run them."""
    while due := _due(conn, now()):
        for schedule in due:
            tick = next_tick(schedule.cron, schedule.timezone, now())
            skipped = {"next_run_at": tick, "last_skipped_at": schedule.next_run_at}
            conn.execute(schedules.update().where(schedules.c.id == schedule.id).values(skipped))


def take_tick(conn: Connection, schedule: ScheduleRow, run: RunRow) -> bool:
    """True for the one caller that moves the schedule on from this tick."""
    tick = next_tick(schedule.cron, schedule.timezone, now())
    if not conn.execute(schedules.update().where(_unchanged(schedule)).values(next_run_at=tick)).rowcount:
        return False
    outcome: dict[str, object] = {"last_skipped_at": schedule.next_run_at, "skipped_ticks": schedule.skipped_ticks + 1}
    if not conn.scalar(select(exists().where(runs.c.id == schedule.last_run_id, runs.c.ended_at.is_(None)))):
        insert_run(conn, run)
        outcome = {"last_run_id": run.id}
    conn.execute(schedules.update().where(schedules.c.id == schedule.id).values(outcome))
    return True


async def _fire(db: Database, secrets: Secrets, schedule: ScheduleRow) -> None:
    caller = await db.read(entitled_caller, schedule.key_id)
    routine = await db.read(get_routine, schedule.workspace_id, schedule.routine_id)
    options = await _options_of(secrets, schedule, routine)
    await check_options(db, caller, routine, options)
    run = await prepare_run(secrets, caller, routine, options)
    run.schedule_id = schedule.id
    await db.write(take_tick, schedule, run)


def _due(conn: Connection, moment: datetime) -> list[ScheduleRow]:
    query = select(schedules).where(schedules.c.next_run_at <= moment).order_by(schedules.c.next_run_at)
    return [ScheduleRow.model_validate(row) for row in conn.execute(query.limit(_DUE_AT_ONCE)).mappings()]


def _unchanged(schedule: ScheduleRow) -> ColumnElement[bool]:
    row = schedules.c
    return (row.id == schedule.id) & (row.next_run_at == schedule.next_run_at) & (row.sealed == schedule.sealed)


def _pause(conn: Connection, which: ColumnElement[bool], reason: str) -> None:
    change = schedules.update().where(which, schedules.c.next_run_at.is_not(None))
    change = change.values(next_run_at=None, disabled_reason=reason)
    for schedule_id, workspace_id in conn.execute(change.returning(schedules.c.id, schedules.c.workspace_id)).all():
        record(conn, Actor(workspace_id), "schedule.paused", schedule_id, {"reason": reason})


async def _options_of(secrets: Secrets, schedule: ScheduleRow, routine: Routine) -> RunOptions:
    """Without the parameters that its routine has since lost."""
    options = RunOptions.model_validate_json(await secrets.unseal(schedule.workspace_id, schedule.id, schedule.sealed))
    names = {param.name for param in routine.params}
    options.params = {name: value for name, value in options.params.items() if name in names}
    return options


async def _orders(
    db: Database, secrets: Secrets, caller: Caller, schedule_id: str, routine: Routine, options: RunOptions
) -> dict[str, Any]:
    await check_options(db, caller, routine, options)
    session = options.session or SessionOptions()
    shown = session.model_copy(update={"proxy": session.proxy and Proxy(server=session.proxy.server)})
    return {
        "sealed": await secrets.seal(
            caller.workspace_id, schedule_id, options.model_dump_json(exclude_unset=True).encode()
        ),
        "params": shown_params(routine, options.params),
        "session": shown.model_dump(mode="json", exclude_unset=True),
    }
