"""One step of a run: find its target, and act on it by the path that every action takes."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping

from cellwright_core.domains.routines.rights import entitled_caller
from cellwright_core.domains.routines.runs import RunRow, Tabs, require_running
from cellwright_core.domains.routines.templates import action_for, searches_for, spellings_of
from cellwright_core.infra.outages import outlast
from cellwright_core.plane import Plane
from cellwright_core.workflows.actions.batch import act
from cellwright_core.workflows.routing.routes import Route, find_route
from cellwright_protocol.holds import Parameters
from cellwright_protocol.matching import Found, Look, Outcome, Search
from cellwright_wire.actions import DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, Batch, CloseTab, SwitchTab, Wait
from cellwright_wire.base import Listing
from cellwright_wire.errors import NOT_FOUND, CellwrightError
from cellwright_wire.results import AMBIGUOUS, DOWNLOAD_FAILED, TIMEOUT, File, Step
from cellwright_wire.routines import StepReport
from cellwright_wire.steps import RoutineStep

OUTAGE_S = 120
"""How long a run that is under way waits for the database, Redis or its node."""

_FIND_MS = 10_000
_FIND_OPTIONAL_MS = 1000
# A page that is still drawing may yet show the very target, so a likeness is not taken at once.
_BEFORE_HEALING_S = 0.5
_DOWNLOADS_S = 600
_SIGHT_MS = 5000
# After these nothing has reached the page, which may be about to allow it.
_NOT_YET = ("not_found", "stale_ref", "covered", "disabled", "not_visible", "human_in_control")


class Stepper:
    def __init__(self, plane: Plane, run: RunRow) -> None:
        self._plane, self._run = plane, run

    async def hide(self, sensitive: Iterable[str]) -> None:
        """Has the node keep these values out of all that it records and reports, for the rest of the session."""
        if values := sorted({spelling for value in sensitive if value.strip() for spelling in spellings_of(value)}):
            await self._patiently(lambda route: route.call("POST", "/hidden", Parameters(values=values)))

    async def learn_tabs(self) -> None:
        tabs = Step.model_validate_json(await self._send(Batch(actions=[], snapshot="none"))).tabs
        self._run.tabs = Tabs(own=[t.id for t in tabs if t.active], others=[t.id for t in tabs if not t.active])

    async def take(self, step: RoutineStep, values: Mapping[str, str], report: StepReport) -> Step | None:
        """None if it was optional, and its target is not there."""
        began, patience_ms = time.monotonic(), step.timeout_ms or (_FIND_OPTIONAL_MS if step.optional else _FIND_MS)
        while True:
            waited_s = time.monotonic() - began
            last = waited_s * 1000 >= patience_ms
            try:
                outcome = await self._try(step, values, report, heal=last or waited_s >= _BEFORE_HEALING_S)
            except CellwrightError as error:
                if not (NOT_FOUND.matches(error) or AMBIGUOUS.matches(error)):
                    raise
                if last and step.optional and NOT_FOUND.matches(error):
                    return None
                if last:
                    raise
            else:
                code, kind = outcome.failure and outcome.failure.code, step.action["type"]
                if code == "human_in_control":  # A person's turn takes none of the step's time.
                    began, last = time.monotonic(), False
                if step.optional and ((code == "not_found" and last) or (code == "timeout" and kind == "wait")):
                    return None
                # Typing is the one action that a change of page can cut in two.
                if last or code not in _NOT_YET or (code == "stale_ref" and kind == "type"):
                    return outcome
            await asyncio.sleep(min(0.1 + waited_s / 4, 1))

    def note(self, outcome: Step) -> None:
        run = self._run
        run.url = outcome.url.replace("\0", "")
        run.tabs.own += [tab.id for tab in outcome.tabs if tab.id not in (*run.tabs.own, *run.tabs.others)]
        run.downloads = list({file.id: file for file in (*run.downloads, *outcome.downloads)}.values())

    async def finish_downloads(self, ignored: Collection[str]) -> None:
        """A failure of one of the `ignored` has been reported already."""
        deadline = time.monotonic() + _DOWNLOADS_S
        await self.look()
        while pending := [file.name for file in self._run.downloads if file.status == "in_progress"]:
            if time.monotonic() > deadline:
                raise TIMEOUT(f"{pending[0]} was still downloading {_DOWNLOADS_S} s after the last step.")
            await asyncio.sleep(0.2)
            listing = await self._patiently(lambda route: route.call("GET", "/files"))
            files = {file.id: file for file in Listing[File].model_validate_json(listing).data}
            self._run.downloads = [files.get(file.id, file) for file in self._run.downloads]
        if failed := next((f for f in self._run.downloads if f.status == "failed" and f.id not in ignored), None):
            raise DOWNLOAD_FAILED(f"{failed.name} has failed. {failed.error}")

    async def find(self, search: Search, tab: str | None) -> Found:
        search.tab = await self._tab(tab)
        return Found.model_validate_json(await self._patiently(lambda route: route.call("POST", "/match", search)))

    async def outcome(self, tab: str | None, *, text: bool = False) -> Outcome:
        look = Look(text=text, tab=await self._tab(tab))
        return Outcome.model_validate_json(await self._patiently(lambda route: route.call("POST", "/outcome", look)))

    async def last_sight(self) -> Step:
        """The page with its snapshot and a picture."""
        return Step.model_validate_json(await self._send(Batch(actions=[], screenshot=True, timeout_ms=_SIGHT_MS)))

    async def _try(self, step: RoutineStep, values: Mapping[str, str], report: StepReport, *, heal: bool) -> Step:
        tab = await self._tab(step.tab)
        found = [await self.find(search, step.tab) for search in searches_for(step, values)]
        healed = [each.healed for each in found if each.healed]
        if healed and (not heal or step.heal == "never"):
            raise NOT_FOUND(f"The page has no {healed[0].was}, and this step may not take {healed[0].now} for it.")
        report.healed = healed
        action = action_for(step, values, [each.ref for each in found])
        if isinstance(action, SwitchTab | CloseTab) and action.tab:
            action.tab = await self._tab(action.tab) or action.tab
        timeout_ms = step.timeout_ms or DEFAULT_TIMEOUT_MS
        if isinstance(action, Wait) and not step.timeout_ms:
            timeout_ms = min((_FIND_OPTIONAL_MS if step.optional else timeout_ms) + (action.ms or 0), MAX_TIMEOUT_MS)
        batch = Batch(actions=[action], snapshot="none", tab=tab, timeout_ms=timeout_ms)
        self.note(outcome := Step.model_validate_json(await self._send(batch)))
        return outcome

    async def _tab(self, name: str | None) -> str | None:
        """The session's own id for one of the run's tabs."""
        if name is None:
            return None
        for looked in (False, True):
            if tab := {f"t{number}": tab for number, tab in enumerate(self._run.tabs.own, 1)}.get(name):
                return tab
            if not looked:
                await self.look()
        raise NOT_FOUND(f"The run's tab {name} has not opened.")

    async def look(self) -> None:
        self.note(Step.model_validate_json(await self._send(Batch(actions=[], snapshot="none"))))

    async def _send(self, batch: Batch) -> bytes:
        key = f"{self._run.id} {secrets.token_hex(8)}"
        return await self._patiently(lambda route: act(route, batch, key, stored=True))

    async def _patiently(self, call: Callable[[Route], Awaitable[bytes]]) -> bytes:
        """Waits out an outage, or a node's restart. Each try first checks that the run may still act."""
        plane, run = self._plane, self._run

        async def attempt() -> bytes:
            await plane.db.read(require_running, run.id)
            caller = await plane.db.read(entitled_caller, run.key_id)
            return await call(await find_route(plane, caller, run.session_id or ""))

        return await outlast(attempt, OUTAGE_S)
