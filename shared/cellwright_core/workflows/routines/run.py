"""Carries out a run. A step is never sent twice: a run that is found under way was cut off, and ends there."""

import base64
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from cellwright_core.domains.keys.authentication import load_caller
from cellwright_core.domains.routines.redaction import hider
from cellwright_core.domains.routines.review import check_setting
from cellwright_core.domains.routines.rights import entitled_caller
from cellwright_core.domains.routines.runs import (
    Orders,
    RunRow,
    end_run,
    failure_of,
    keep_picture,
    load_run,
    save_progress,
    texts_in,
)
from cellwright_core.domains.sessions.repository import load_session
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.outages import outlast
from cellwright_core.plane import Plane
from cellwright_core.workflows.actions.holds import drop_hold
from cellwright_core.workflows.approvals.decisions import await_decision
from cellwright_core.workflows.routines.course import Course
from cellwright_core.workflows.routines.proof import Prover
from cellwright_core.workflows.routines.step import OUTAGE_S, Stepper
from cellwright_core.workflows.routing.routes import find_route
from cellwright_core.workflows.sessions.close import close_session
from cellwright_core.workflows.sessions.create import create_session
from cellwright_wire.errors import (
    AuthenticationError,
    CellwrightError,
    ErrorCode,
    LimitError,
    SessionClosedError,
    UnavailableError,
)
from cellwright_wire.ids import new_id
from cellwright_wire.profiles import PROFILE_IN_USE
from cellwright_wire.results import Step
from cellwright_wire.routines import CANCELLED, INTERRUPTED, NOT_APPROVED, RunFailure, RunStatus, StepReport
from cellwright_wire.sessions import EndReason, SessionOptions

_MAX_SNAPSHOT_CHARS = 8000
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
        done = len(run.steps) if run.progress.at is None else run.progress.at
        cut_off = INTERRUPTED(f"Its worker stopped at step {done + 1}, which may have happened. It is not run again.")
        await plane.db.write(end_run, run.id, failure_of(cut_off, done))
        return None
    orders = Orders.model_validate_json(await plane.secrets.unseal(run.workspace_id, run.id, run.sealed))
    return await _Replay(plane, run, orders).go()


def _ends_the_run(error: CellwrightError) -> bool:
    """After these there is no page to look at, or no right to go on to another item."""
    return isinstance(error, AuthenticationError | SessionClosedError | UnavailableError) or CANCELLED.matches(error)


class _StoppedError(Exception):
    """The run was ended from outside."""


class _Replay:
    def __init__(self, plane: Plane, run: RunRow, orders: Orders) -> None:
        self._plane, self._run, self._orders = plane, run, orders
        secret = [value for name, value in orders.options.params.items() if run.params[name] is None]
        self._sensitive = [text for value in secret for text in texts_in(value)]
        self._hide = hider(self._sensitive)
        self._worker = new_id("wrk")
        self._stepper = Stepper(plane, run)
        self._prover = Prover(run, self._stepper, self._sensitive)
        self._course = Course(run, orders, self._hide)

    async def go(self) -> datetime | None:
        run, failure = self._run, None
        try:
            if again := (await self._begin() if run.status == "queued" else None) or await self._take_steps():
                return again
            failure = self._course.failure_of_items()
        except _StoppedError:
            # A session that opened just as the run was cancelled is known only here.
            if (await self._plane.db.read(load_run, run.id)).ended_at:
                await self._close_session()
            return None
        except CellwrightError as error:
            if isinstance(error, UnavailableError) and run.status == "waiting":
                raise
            failure = await self._describe_failure(error)
            self._course.abandon_item(failure)
        if failure and self._orders.options.keep_open and failure.code != CANCELLED.name:
            run.owns_session = False
        await self._store(run.status)
        # First, so that whoever hears of the end finds the profile saved.
        await outlast(self._close_session, OUTAGE_S)
        await outlast(lambda: self._plane.db.write(end_run, run.id, failure), OUTAGE_S)
        return None

    async def _describe_failure(self, error: CellwrightError) -> RunFailure:
        """A run keeps the snapshot and the picture of its first failure, unless its session is not recorded."""
        run = self._run
        failure = failure_of(ErrorCode(error.code, error.status)(self._hide(error.detail)))
        report = next((each for each in run.steps[-1:] if each.status in ("failed", "waiting")), None)
        if report is None or report.index != run.progress.at:
            return failure
        report.status, failure.step, failure.description = "failed", report.index, self._hide(report.description)
        if not _ends_the_run(error) and not any(item.error for item in run.items):
            with suppress(CellwrightError):
                if (await self._plane.db.read(load_session, run.session_id or "")).options.record:
                    sight = await self._stepper.last_sight()
                    failure.snapshot = self._hide((sight.snapshot or "").replace("\0", ""))[:_MAX_SNAPSHOT_CHARS]
                    if sight.screenshot:
                        await self._plane.db.write(keep_picture, run.id, base64.b64decode(sight.screenshot))
                        failure.picture_url = f"/v1/runs/{run.id}/picture"
        return failure

    async def _begin(self) -> datetime | None:
        run = self._run
        caller = await self._plane.db.read(entitled_caller, run.key_id)
        if run.owns_session:
            options = self._orders.options.session or SessionOptions()
            await self._plane.db.read(check_setting, caller, self._orders.steps, options)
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
        run.started_at, run.progress.at = now(), 0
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
        run, course = self._run, self._course
        while not course.is_over:
            try:
                if again := await (self._resume() if run.status == "waiting" else self._advance()):
                    return again
            except CellwrightError as error:
                if _ends_the_run(error) or self._orders.options.keep_open or not course.may_skip_item:
                    raise
                run.approval_id = None
                course.end_item(await self._describe_failure(error))
                await self._save("running")
        await self._stepper.finish_downloads(course.files_of_items)
        return None

    async def _advance(self) -> datetime | None:
        course = self._course
        if course.is_at_end_of_item:
            await self._stepper.finish_downloads(course.files_of_items)
            course.end_item(None)
            await self._save("running")
            return None
        step, values, report = course.begin_step()
        if step.kind == "for_each":
            course.begin_loop()
            report.status = "succeeded"
        elif step.kind == "if":
            holds = await self._prover.holds(step, values)
            report.status = "succeeded" if holds else "skipped"
            course.move_on(into_block=holds)
        elif step.kind == "assert":
            await self._prover.require(step, step.conditions, values)
            report.status = "succeeded"
            course.move_on()
        else:
            await self._prover.prepare(step)
            return await self._conclude(report, await self._stepper.take(step, values, report))
        await self._save("running")
        return None

    async def _conclude(self, report: StepReport, outcome: Step | None) -> datetime | None:
        run, course = self._run, self._course
        run.approval_id = None
        if outcome and outcome.approval:
            report.status, run.approval_id = "waiting", outcome.approval.id
            await self._save("waiting")
            return now() + _LOOK_AGAIN
        if outcome:
            report.seq = outcome.results[-1].seq
            if failure := outcome.failure:
                raise ErrorCode(failure.code, 422)(failure.message)
            await self._prover.require(course.step, course.step.checks, course.values)
            course.keep_output(outcome.results[-1].value)
        report.status = "succeeded" if outcome else "skipped"
        course.move_on()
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
        for report in run.steps:
            report.description = self._hide(report.description)
        for file in run.downloads:
            file.name = self._hide(file.name)
        return run

    async def _close_session(self) -> None:
        if self._run.owns_session and self._run.session_id:
            session = await self._plane.db.read(load_session, self._run.session_id)
            await close_session(self._plane, session, EndReason.CLOSED)
