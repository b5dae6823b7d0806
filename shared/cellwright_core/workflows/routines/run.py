"""Carries out a run. A step is never sent twice: a run that is found under way was cut off, and ends there."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from pydantic_core import to_json

from cellwright_core.domains.keys.authentication import load_caller
from cellwright_core.domains.routines.redaction import hider
from cellwright_core.domains.routines.rights import entitled_caller
from cellwright_core.domains.routines.runs import Orders, RunRow, end_run, load_run, save_progress
from cellwright_core.domains.sessions.repository import load_session
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.outages import outlast
from cellwright_core.plane import Plane
from cellwright_core.workflows.actions.holds import drop_hold
from cellwright_core.workflows.approvals.decisions import await_decision
from cellwright_core.workflows.routines.step import OUTAGE_S, Stepper
from cellwright_core.workflows.routing.routes import find_route
from cellwright_core.workflows.sessions.close import close_session
from cellwright_core.workflows.sessions.create import create_session
from cellwright_wire.actions import Step
from cellwright_wire.errors import (
    TOO_LARGE,
    CellwrightError,
    ErrorCode,
    LimitError,
    SessionClosedError,
    UnavailableError,
)
from cellwright_wire.ids import new_id
from cellwright_wire.profiles import PROFILE_IN_USE
from cellwright_wire.routines import INTERRUPTED, NOT_APPROVED, RunStatus, StepReport
from cellwright_wire.sessions import EndReason, SessionOptions

MAX_OUTPUT_BYTES = 2**20
_LONGEST_IN_QUEUE = timedelta(hours=6)
_LOOK_AGAIN = timedelta(seconds=1)


async def run_routine(plane: Plane, run_id: str) -> datetime | None:
    """A run that waits, for room or for a reviewer, gives its worker back and says when to look again."""
    run = await plane.db.read(load_run, run_id)
    if run.sealed is None:
        if run.approval_id and run.session_id:  # It was cancelled while it waited, so its step must not be approved.
            caller = await load_caller(plane.db, plane.directory, run.key_id)
            with suppress(SessionClosedError):
                await drop_hold(await find_route(plane, caller, run.session_id), run.approval_id)
        return None
    if run.status == "running":
        done = len(run.steps)
        cut_off = INTERRUPTED(f"Its worker stopped at step {done + 1}, which may have happened. It is not run again.")
        await plane.db.write(end_run, run.id, cut_off, done)
        return None
    orders = Orders.model_validate_json(await plane.secrets.unseal(run.workspace_id, run.id, run.sealed))
    return await _Replay(plane, run, orders).go()


class _StoppedError(Exception):
    """The run was ended from outside."""


class _Replay:
    def __init__(self, plane: Plane, run: RunRow, orders: Orders) -> None:
        self._plane, self._run, self._orders = plane, run, orders
        self._sensitive = [value for name, value in orders.options.params.items() if run.params[name] is None]
        self._hide = hider(self._sensitive)
        self._worker = new_id("wrk")
        self._stepper = Stepper(plane, run, orders.options.params)

    async def go(self) -> datetime | None:
        run, failure = self._run, None
        try:
            if again := await (self._begin() if run.status == "queued" else self._resume()) or await self._take_steps():
                return again
        except _StoppedError:
            # A session that opened just as the run was cancelled is known only here.
            if (await self._plane.db.read(load_run, run.id)).ended_at:
                await self._close_session()
            return None
        except CellwrightError as error:
            if isinstance(error, UnavailableError) and run.status == "waiting":
                raise
            failure = ErrorCode(error.code, error.status)(self._hide(error.detail))
        unfinished = next((report for report in run.steps[-1:] if report.status in ("failed", "waiting")), None)
        if unfinished:
            unfinished.status = "failed"
        await self._store(run.status)
        # First, so that whoever hears of the end finds the profile saved.
        await outlast(self._close_session, OUTAGE_S)
        step = unfinished.index if unfinished else None
        await outlast(lambda: self._plane.db.write(end_run, run.id, failure, step), OUTAGE_S)
        return None

    async def _begin(self) -> datetime | None:
        run = self._run
        caller = await self._plane.db.read(entitled_caller, run.key_id)
        if run.owns_session:
            options = self._orders.options.session or SessionOptions()
            options.metadata = {"run_id": run.id} | options.metadata
            # To wait for a slot here would keep a worker from other workspaces' runs.
            unwaiting = replace(self._plane, settings=self._plane.settings.model_copy(update={"create_wait_s": 0}))
            try:
                run.session_id = (await create_session(unwaiting, caller, options, run.id)).id
            except CellwrightError as error:
                waited = now() - run.created_at
                passing = isinstance(error, LimitError | UnavailableError) or PROFILE_IN_USE.matches(error)
                if not passing or waited > _LONGEST_IN_QUEUE:
                    raise
                return now() + min(max(waited / 10, _LOOK_AGAIN), 15 * _LOOK_AGAIN)
        run.started_at = now()
        await self._save("running")
        await self._stepper.hide(self._sensitive)
        await self._stepper.learn_tabs()
        return None

    async def _resume(self) -> datetime | None:
        run = self._run
        await self._plane.db.read(entitled_caller, run.key_id)
        approval = await await_decision(self._plane, run.workspace_id, run.approval_id or "", 0)
        if approval.status == "pending":
            return now() + _LOOK_AGAIN
        await self._save("running")
        if approval.status != "approved" or approval.step is None:
            raise NOT_APPROVED(f"The approval for this step is {approval.status}. {approval.note or ''}".strip())
        self._stepper.note(approval.step)
        return await self._conclude(run.steps[-1], approval.step)

    async def _take_steps(self) -> datetime | None:
        run = self._run
        for index, step in list(enumerate(self._orders.steps))[len(run.steps) :]:
            run.steps.append(report := StepReport(index=index, type=str(step.action["type"]), status="failed"))
            if again := await self._conclude(report, await self._stepper.take(step, report)):
                return again
        await self._stepper.finish_downloads()
        return None

    async def _conclude(self, report: StepReport, outcome: Step | None) -> datetime | None:
        run = self._run
        run.approval_id = None
        if outcome and outcome.approval:
            report.status, run.approval_id = "waiting", outcome.approval.id
            await self._save("waiting")
            return now() + _LOOK_AGAIN
        if outcome:
            report.seq = outcome.results[-1].seq
            if failure := outcome.failure:
                raise ErrorCode(failure.code, 422)(failure.message)
            if name := self._orders.steps[report.index].output:
                outputs = run.outputs | {name: self._hide(outcome.results[-1].value)}
                if len(to_json(outputs)) > MAX_OUTPUT_BYTES:
                    raise TOO_LARGE(f"A run's outputs may have {MAX_OUTPUT_BYTES // 2**20} MiB. Download the rest.")
                run.outputs = outputs
        report.status = "succeeded" if outcome else "skipped"
        await self._save("running")
        return None

    async def _save(self, status: RunStatus) -> None:
        was, self._run.status = self._run.status, status
        if not await self._store(was):
            raise _StoppedError

    async def _store(self, was: RunStatus) -> bool:
        return await outlast(lambda: self._plane.db.write(save_progress, self._hidden(), self._worker, was), OUTAGE_S)

    def _hidden(self) -> RunRow:
        """The run as it may be stored. A page's words and addresses may repeat a secret."""
        run = self._run.model_copy(deep=True)
        run.url = self._hide(run.url)
        for healed in (healed for report in run.steps for healed in report.healed):
            healed.was, healed.now = self._hide(healed.was), self._hide(healed.now)
        for file in run.downloads:
            file.name = self._hide(file.name)
        return run

    async def _close_session(self) -> None:
        if self._run.owns_session and self._run.session_id:
            session = await self._plane.db.read(load_session, self._run.session_id)
            await close_session(self._plane, session, EndReason.CLOSED)
