"""A run's row, from being asked for to its end."""

import asyncio
from collections.abc import Mapping
from datetime import timedelta
from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection, func, select

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.routines.repository import get_routine, get_row
from cellwright_core.domains.routines.review import check_setting, check_steps
from cellwright_core.domains.routines.rights import lasting_key
from cellwright_core.domains.routines.tables import run_pictures, runs
from cellwright_core.domains.sessions.repository import get_session
from cellwright_core.domains.sessions.service import request_close
from cellwright_core.domains.webhooks.outbox import emit
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.infra.secrets.service import Secrets
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_protocol.matching import Outcome
from cellwright_wire.errors import INVALID_REQUEST, NOT_FOUND, RATE_LIMITED, CellwrightError
from cellwright_wire.ids import new_id
from cellwright_wire.routines import CANCELLED, MAX_SENSITIVE_CHARS, Routine, Run, RunFailure, RunOptions, Value
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import EndReason, SessionOptions
from cellwright_wire.steps import RoutineStep

RUN_ROUTINE = TaskKind("run_routine", "runs")

MAX_QUEUED = 1000
_HISTORY = timedelta(days=90)
_PROGRESS = {"status", "session_id", "approval_id", "tabs", "steps", "outputs", "downloads", "url", "started_at"}
_PROGRESS |= {"progress", "items", "owns_session"}


class Orders(BaseModel):
    """What a run keeps sealed."""

    format: Literal[1] = 1
    steps: list[RoutineStep]
    options: RunOptions


class Tabs(BaseModel):
    own: list[str] = []
    """The tab that the run began in, then those that have opened since."""
    others: list[str] = []


class Progress(BaseModel):
    """Where a run is, so that another worker can go on after a reviewer's decision."""

    at: int | None = None
    """The index of the step under way, or of the next. A run that an earlier release began has none."""
    before: Outcome | None = None
    """The page's errors as that step began."""
    spent: list[str] = []
    downloads_before: int = 0
    downloads_before_item: int = 0


class RunRow(Run):
    workspace_id: str
    key_id: str
    sealed: bytes | None
    owns_session: bool
    tabs: Tabs = Tabs()
    progress: Progress = Progress()

    def describe(self) -> Run:
        return Run.model_validate(self.model_dump(include=set(Run.model_fields)))


async def start_run(db: Database, secrets: Secrets, caller: Caller, routine_id: str, options: RunOptions) -> Run:
    routine = await db.read(get_routine, caller.workspace_id, routine_id)
    await check_options(db, caller, routine, options)
    if options.session_id is not None:
        (await db.read(get_session, caller.workspace_id, options.session_id)).require_running()
    run = await prepare_run(secrets, caller, routine, options)

    def insert(conn: Connection) -> None:
        run.key_id = lasting_key(conn, caller)
        get_routine(conn, caller.workspace_id, routine.id, lock=True)
        queued = select(func.count()).where(runs.c.workspace_id == caller.workspace_id, runs.c.status == "queued")
        if conn.execute(queued).scalar_one() >= MAX_QUEUED:
            raise RATE_LIMITED(f"This workspace has {MAX_QUEUED} runs in its queue. Wait for some to end.")
        insert_run(conn, run)

    await db.write(insert)
    return run.describe()


async def check_options(db: Database, caller: Caller, routine: Routine, options: RunOptions) -> None:
    await asyncio.to_thread(check_params, routine, options.params)
    if options.session_id is None:
        session = session_for(routine, options.session)
        if session.profile:
            caller.require(Scope.PROFILES_USE)
        if any(step.kind == "upload" and step.action.get("files") for step in routine.steps if not step.optional):
            raise INVALID_REQUEST("session_id: this routine uploads a file, so run it in the session that has the file")
        await db.read(check_setting, caller, routine.steps, session)


def check_params(routine: Routine, values: Mapping[str, Value]) -> None:
    names = [param.name for param in routine.params]
    if unknown := sorted(values.keys() - set(names)):
        raise INVALID_REQUEST(
            f"params: this routine has no {', '.join(unknown)}. It takes: {', '.join(names) or 'none'}."
        )
    if missing := [name for name in names if name not in values]:
        raise INVALID_REQUEST(f"params: give a value for {', '.join(missing)}")
    for param in routine.params:
        if param.is_list != isinstance(values[param.name], list):
            raise INVALID_REQUEST(f"params.{param.name}: give {'a list' if param.is_list else 'one value, not a list'}")
        if param.sensitive and sum(map(len, texts_in(values[param.name]))) > MAX_SENSITIVE_CHARS:
            raise INVALID_REQUEST(f"params.{param.name}: a sensitive value may have {MAX_SENSITIVE_CHARS:,} characters")
    check_steps(routine.steps, values)


def texts_in(value: Value) -> list[str]:
    items = [value] if isinstance(value, str) else value
    return [text for item in items for text in ([item] if isinstance(item, str) else item.values())]


def session_for(routine: Routine, given: SessionOptions | None) -> SessionOptions:
    """The routine's defaults, where the run says nothing else."""
    given = given or SessionOptions()
    defaults = {name: value for name, value in routine.session if name not in given.model_fields_set}
    if given.device:  # It has a viewport of its own.
        defaults.pop("viewport", None)
    policy = routine.session.policy.tightened_by(given.policy)
    return SessionOptions.model_validate(given.model_dump(exclude_unset=True) | defaults | {"policy": policy})


def shown_params(routine: Routine, values: Mapping[str, Value]) -> dict[str, Value | None]:
    return {param.name: None if param.sensitive else values[param.name] for param in routine.params}


async def prepare_run(secrets: Secrets, caller: Caller, routine: Routine, options: RunOptions) -> RunRow:
    if options.session_id is None:
        options = options.model_copy(update={"session": session_for(routine, options.session)})
    run_id, orders = new_id("run"), Orders(steps=routine.steps, options=options)
    return RunRow(
        id=run_id,
        workspace_id=caller.workspace_id,
        routine_id=routine.id,
        routine_version=routine.version,
        schedule_id=None,
        key_id=caller.key_id,
        started_by=caller.actor_id,
        status="queued",
        sealed=await secrets.seal(caller.workspace_id, run_id, orders.model_dump_json().encode()),
        params=shown_params(routine, options.params),
        session_id=options.session_id,
        owns_session=options.session_id is None,
        created_at=now(),
    )


def insert_run(conn: Connection, run: RunRow) -> None:
    conn.execute(runs.insert(), run.model_dump(exclude={"healed"}))
    add_task(conn, RUN_ROUTINE, run.id)


def load_run(conn: Connection, run_id: str) -> RunRow:
    row = conn.execute(select(runs).where(runs.c.id == run_id)).mappings().first()
    if row is None:
        raise NOT_FOUND("The run was deleted with its routine.")
    return RunRow.model_validate(row)


def get_run(conn: Connection, workspace_id: str, run_id: str) -> Run:
    return Run.model_validate(get_row(conn, runs, workspace_id, run_id))


def require_running(conn: Connection, run_id: str) -> None:
    if conn.scalar(select(runs.c.status).where(runs.c.id == run_id)) != "running":
        raise CANCELLED("The run has ended.")


def save_progress(conn: Connection, run: RunRow, worker: str, was: str) -> bool:
    """False if the run was cancelled, given up as cut off, or moved on by another worker.

    A worker may repeat a save whose reply it never got.
    """
    ours = (runs.c.worker == worker) & runs.c.status.in_([was, run.status])
    untaken = (runs.c.status == was) & (runs.c.status != "running")
    change = runs.update().where(runs.c.id == run.id, runs.c.ended_at.is_(None), untaken | ours)
    change = change.values(worker=worker)
    return conn.execute(change.values(run.model_dump(include=_PROGRESS))).rowcount == 1


def end_run(conn: Connection, run_id: str, error: CellwrightError | RunFailure | None) -> None:
    """The first end stands. It erases the run's secrets, and closes a session of its own."""
    failure = error and (error if isinstance(error, RunFailure) else failure_of(error)).model_dump()
    ending = {"status": "failed" if error else "succeeded", "error": failure, "sealed": None, "ended_at": now()}
    if conn.execute(runs.update().where(runs.c.id == run_id, runs.c.ended_at.is_(None)).values(ending)).rowcount:
        run = load_run(conn, run_id)
        if run.owns_session and run.session_id:
            request_close(conn, run.session_id, EndReason.CLOSED)
        event = run.describe().model_dump(exclude={"params", "outputs", "url", "steps", "items"})
        if event["error"]:  # What the page showed is not for a webhook's receiver.
            del event["error"]["snapshot"]
        emit(conn, run.workspace_id, "run.failed" if error else "run.succeeded", event)


def failure_of(error: CellwrightError, step: int | None = None) -> RunFailure:
    return RunFailure(code=error.code, message=error.detail.replace("\0", ""), step=step)


def keep_picture(conn: Connection, run_id: str, jpeg: bytes) -> None:
    if conn.scalar(select(runs.c.id).where(runs.c.id == run_id).with_for_update()):
        conn.execute(upsert(conn, run_pictures).values(run_id=run_id, jpeg=jpeg).on_conflict_do_nothing())


def get_picture(conn: Connection, workspace_id: str, run_id: str) -> bytes:
    of_run = run_pictures.c.run_id == get_row(conn, runs, workspace_id, run_id)["id"]
    jpeg: bytes | None = conn.scalar(select(run_pictures.c.jpeg).where(of_run))
    if jpeg is None:
        raise NOT_FOUND("This run has no picture. One is kept when a step fails in a recorded session.")
    return jpeg


def cancel_run(conn: Connection, caller: Caller, run_id: str) -> Run:
    end_run(conn, get_run(conn, caller.workspace_id, run_id).id, CANCELLED(f"{caller.name} cancelled this run."))
    return get_run(conn, caller.workspace_id, run_id)


async def forget_old_runs(db: Database) -> None:
    await db.write(lambda conn: conn.execute(runs.delete().where(runs.c.ended_at < now() - _HISTORY)).rowcount)
