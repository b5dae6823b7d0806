"""Waits until the page shows that a step has worked, or says what it shows instead."""

import asyncio
import re
import time
from collections.abc import Mapping

from cellwright_core.domains.routines.checks import OPENS, Judge, page_of
from cellwright_core.domains.routines.runs import RunRow
from cellwright_core.domains.routines.templates import render, searches_for
from cellwright_core.workflows.routines.step import Stepper
from cellwright_protocol.matching import Outcome
from cellwright_protocol.states import MARK
from cellwright_wire.errors import NOT_FOUND, CellwrightError
from cellwright_wire.results import AMBIGUOUS
from cellwright_wire.routines import CHECK_FAILED
from cellwright_wire.steps import RoutineStep, StepCheck

_CHECK_MS = 10_000
_CONDITION_MS = 1000
_MAX_SPENT = 200


class Prover:
    def __init__(self, run: RunRow, stepper: Stepper, sensitive: list[str]) -> None:
        self._run, self._stepper, self._sensitive = run, stepper, sensitive

    async def prepare(self, step: RoutineStep) -> None:
        """Notes what is there before the step, since that is not its doing."""
        progress = self._run.progress
        progress.downloads_before = len(self._run.downloads)
        if any(check.kind in ("no_error", "load", "message") for check in step.checks):
            before = await self._stepper.outcome(step.tab)
            if progress.before is None:
                # On a page that the run opened itself, a notice may come sooner than it did in the recording.
                opened = any(report.type in OPENS for report in self._run.steps[:-1])
                progress.spent = [sign.serial for sign in before.signs if sign.kind == "page" or not opened]
            before.signs = [sign for sign in before.signs if sign.kind in ("page", "error")]
            progress.before = before

    async def require(self, step: RoutineStep, checks: list[StepCheck], values: Mapping[str, str]) -> None:
        if checks and (failure := await self._failure(step, checks, values, step.timeout_ms or _CHECK_MS)):
            raise CHECK_FAILED(failure)

    async def holds(self, step: RoutineStep, values: Mapping[str, str]) -> bool:
        return await self._failure(step, step.conditions, values, step.timeout_ms or _CONDITION_MS) is None

    async def _failure(
        self, step: RoutineStep, checks: list[StepCheck], values: Mapping[str, str], patience_ms: int
    ) -> str | None:
        began, progress, asks = time.monotonic(), self._run.progress, step.kind in ("if", "assert")
        # The page's words reach us without the sensitive ones.
        shown = {name: MARK if value in self._sensitive else value for name, value in values.items()}
        checks = [self._as_shown(check) for check in checks]
        while True:
            waited_s = time.monotonic() - began
            tab = step.tab if asks else None  # An action may have led to another tab.
            after = await self._stepper.outcome(tab, text=any(check.kind == "text" for check in checks))
            judge = Judge(progress.before or Outcome(url=""), after, shown, () if asks else progress.spent)
            unmet = [check for check in checks if not await self._holds(step, check, judge, values)]
            errors = judge.errors(checks) if any(check.kind == "no_error" for check in checks) else []
            if not unmet and not errors:
                if not asks:
                    proofs = [sign.serial for check in checks for sign in judge.signs_for(check)]
                    page = [page_of(after) or ""] * any(check.url or check.kind == "load" for check in checks)
                    progress.spent = [*progress.spent, *proofs, *page][-_MAX_SPENT:]
                return None
            # An error that goes away by itself must not be waited out.
            if not unmet or waited_s * 1000 >= patience_ms:
                return _explain(unmet, errors, after, shown)
            await asyncio.sleep(min(0.05 + waited_s / 4, 0.5))

    def _as_shown(self, check: StepCheck) -> StepCheck:
        """A password may be a word that the check has by chance, as `admin` is in `/admin/`."""
        if not (hidden := "|".join(re.escape(value) for value in self._sensitive if value.strip())):
            return check
        word = re.compile(rf"(?<![\w{{])(?:{hidden})(?![\w}}])", re.IGNORECASE)
        fields = {"url": check.url, "text": check.text}
        return check.model_copy(update={name: word.sub(MARK, text) for name, text in fields.items() if text})

    async def _holds(self, step: RoutineStep, check: StepCheck, judge: Judge, values: Mapping[str, str]) -> bool:
        if check.kind == "no_error":
            return True
        if check.kind == "download":
            await self._stepper.look()
            return len(self._run.downloads) > self._run.progress.downloads_before
        if check.kind != "element":
            return await asyncio.to_thread(judge.holds, check)
        (search,) = searches_for(RoutineStep(action={}, target=check.target, heal=step.heal), values)
        try:
            await self._stepper.find(search, step.tab)
        except CellwrightError as error:
            if not (NOT_FOUND.matches(error) or AMBIGUOUS.matches(error)):
                raise
            return AMBIGUOUS.matches(error) != check.gone
        return not check.gone


def _explain(unmet: list[StepCheck], errors: list[str], after: Outcome, values: Mapping[str, str]) -> str:
    expected = " and ".join(render("text", check.in_words, values) for check in unmet) or "no new error is shown"
    said = errors or [sign.text for sign in after.signs if sign.kind in ("error", "message", "dialog", "heading")]
    shows = f", and shows {'; '.join(f'“{text}”' for text in said[:3])}" if said else ""
    status = f" (status {after.status})" if after.status else ""
    return f"Expected that {expected}. The page is {after.url[:300]}{status}{shows}."
