"""One session's pages: what the rest of the node calls to read them, and to describe them after a batch."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.input.interaction import PageParts
from cellwright_node.page.model.assignment import Assignment
from cellwright_node.page.model.blocked_resources import block_resources
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.early_view import EarlyView
from cellwright_node.page.model.files import Files
from cellwright_node.page.model.frames import DocumentGoneError
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.pages import Pages
from cellwright_node.page.read.content import Contents
from cellwright_node.page.read.pictures import Pictures
from cellwright_node.page.read.snapshots import STARTING, Snapshots
from cellwright_wire.actions import Batch
from cellwright_wire.errors import INVALID_REQUEST, CellwrightError
from cellwright_wire.reading import READ_TIMEOUT_S
from cellwright_wire.results import BROWSER_ERROR, STALE_REF, TIMEOUT, ActionResult, Step
from cellwright_wire.waking import WakeNews

T = TypeVar("T")
W = TypeVar("W", bound=WakeNews)

_LAST_LOOK_S = 1
"""How long a step may take to describe the page once its deadline has passed."""
_READ_ATTEMPTS = 3
_MAX_TOLD = 100


class Engine:
    def __init__(self, pages: Pages, assignment: Assignment) -> None:
        self.tabs, self.console, self.network = pages.tabs, pages.console, pages.network
        self.downloads = pages.downloads
        self.refs = Refs(assignment.journal.reserved_refs)
        self.files = Files(assignment, pages.exchange)
        self.snapshots = Snapshots(self.refs)
        self.pictures = Pictures(self.refs)
        self.contents = Contents(self.refs)
        self.parts = PageParts(self.tabs, self.refs, self.network, self.files, self.downloads, pages.challenges)
        self.is_unseen = False
        """From a wake until someone is shown the page. A point may then be on something else than it was."""
        self._assignment = assignment

    async def apply_settings(self) -> None:
        """With the default settings it sends the browser nothing. Also runs on adoption."""
        self.network.assign(self._assignment.egress)
        self.downloads.assign(self.files, self._assignment.egress)
        if kinds := self._assignment.options.policy.block_resources:
            self.parts.challenges.other_patterns = await block_resources(self.tabs, kinds)
        await self.tabs.assign(self._assignment)

    async def observe(
        self,
        batch: Batch,
        results: list[ActionResult],
        reader: str,
        *,
        settled: bool,
        deadline: float,
        early: EarlyView | None,
    ) -> Step:
        """The step that answers a batch. It never fails: a page that cannot be read is described as such."""
        step = Step(ok=all(result.ok for result in results), results=results, settled=settled)
        by = max(deadline, now() + _LAST_LOOK_S)
        target, self.parts.last_target = self.parts.last_target, None
        try:
            if batch.snapshot != "none":
                whole = batch.snapshot == "view" or bool(step.failure and step.failure.code == STALE_REF.name)
                look = partial(self.snapshots.for_step, reader=reader, target=target, early=early, whole=whole)
                step.snapshot = await self.read(look, by=by)
                step.settled &= step.snapshot != STARTING
            if batch.screenshot:
                step.screenshot = await self.read(self.pictures.viewport, by=max(by, now() + _LAST_LOOK_S))
        except CellwrightError as error:
            step.settled &= not TIMEOUT.matches(error)
            if batch.snapshot != "none" and step.snapshot is None:
                step.snapshot = f"# {error.detail}"
        return self.describe(step)

    def describe(self, step: Step) -> Step:
        """Adds all that is known without asking the page."""
        if tab := self.tabs.active:
            step.url, step.title = tab.url, tab.title
            step.challenge = self.parts.challenges.of(tab)
            step.dialog = next((other.dialog for other in (tab, *self.tabs.all.values()) if other.dialog), None)
        step.tabs, step.downloads = self.tabs.describe(), self.downloads.take_news()
        step.console_errors, step.network_errors = self.console.take_error_count(), self.network.take_error_count()
        step.blocked = self.network.take_refusals()
        return step

    def tell_of_wake(self, reply: W, reader: str) -> W:
        """Each key's first reply after a wake tells of it, so that a person who looks does not take an agent's news."""
        journal, self.is_unseen = self._assignment.journal, False
        if (not_restored := journal.wake_news.get()) is not None and reader not in journal.told_of_wake.get():
            reply.woke, reply.not_restored = True, not_restored
            journal.told_of_wake.set([*journal.told_of_wake.get()[-_MAX_TOLD:], reader])
        return reply

    async def read(
        self,
        look: Callable[[Tab], Awaitable[T]],
        tab_id: str | None = None,
        ref: str | None = None,
        by: float | None = None,
    ) -> T:
        """Looks at a tab without waiting for the action under way, and again if the page changes meanwhile."""
        tab = await self.tab_for(tab_id, ref)
        try:
            async with asyncio.timeout_at(by or now() + READ_TIMEOUT_S), tab.unobstructed():
                for _ in range(_READ_ATTEMPTS - 1):
                    document = tab.main.document
                    with suppress(DocumentGoneError):
                        return await look(tab)
                    await self.tabs.changes.until(lambda: not document.alive, now() + 0.1)  # noqa: B023
                    with suppress(DocumentGoneError):
                        await tab.main.document.script.parsed()
                return await look(tab)
        except TimeoutError:
            tab.hung = not tab.main.loader
            state = "is not answering" if tab.hung else "is still waiting for its next page"
            raise TIMEOUT(f"Tab {tab.id} {state}. Wait, navigate, or use close_tab.") from None
        except CdpError as error:
            raise BROWSER_ERROR(f"The page could not be read: {error.message}.") from None

    async def tab_for(self, tab_id: str | None, ref: str | None) -> Tab:
        """The tab that is named, or else that of the ref, or else the active one."""
        owner = self.tabs.holding(self.refs.find(ref).document.frame.id) if ref else None
        if owner and tab_id and self.tabs.get(tab_id) is not owner:
            raise INVALID_REQUEST(f"{ref} is in tab {owner.id}, not in {tab_id}.")
        return await self.tabs.current(owner.id if owner else tab_id)
