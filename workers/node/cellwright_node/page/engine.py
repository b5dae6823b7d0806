"""The page engine of one seat: what the rest of the node calls to act on its pages and to read them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from pydantic import JsonValue

from cellwright_node.cdp.connection import CdpError, Connection
from cellwright_node.exchange import Exchange
from cellwright_node.page.assignment import Assignment
from cellwright_node.page.blocking import block_resources
from cellwright_node.page.changes import now
from cellwright_node.page.content import Contents
from cellwright_node.page.doing import Doing, Overseer, Parts
from cellwright_node.page.downloads import Downloads
from cellwright_node.page.files import Files
from cellwright_node.page.frames import DocumentGoneError
from cellwright_node.page.logs import Console
from cellwright_node.page.network import Network
from cellwright_node.page.password_fields import watch_password_fields
from cellwright_node.page.performing import perform
from cellwright_node.page.pictures import Pictures
from cellwright_node.page.refs import Refs
from cellwright_node.page.snapshots import Snapshots
from cellwright_node.page.tab import Tab
from cellwright_node.page.tabs import Tabs
from cellwright_node.page.targets import watch_targets
from cellwright_wire.actions import BROWSER_ERROR, STALE_REF, TIMEOUT, Action, ActionResult, Batch, Drag, Step, Target
from cellwright_wire.errors import INVALID_REQUEST, CellwrightError
from cellwright_wire.reading import READ_TIMEOUT_S

__all__ = ["Assignment", "Engine", "watch_targets"]

T = TypeVar("T")

_LAST_LOOK_S = 1
"""How long a step may take to describe the page once its deadline has passed."""
_READ_ATTEMPTS = 3


class Engine:
    refs: Refs
    files: Files
    snapshots: Snapshots
    _parts: Parts

    def __init__(self, connection: Connection, context_id: str | None, exchange: Exchange) -> None:
        """`context_id` is None for the default context, whose engine also gets those that CDP clients make."""
        self.tabs = Tabs(connection, context_id)
        watch_password_fields(self.tabs)
        self.console = Console(self.tabs)
        self.network = Network(self.tabs)
        self.downloads = Downloads(connection.browser, context_id, self.tabs, exchange)
        self.pictures = Pictures()
        self.contents = Contents()
        self._exchange = exchange
        self._last_started = 0.0

    async def start(self) -> None:
        """All the work that needs no session, so that a warm browser has it done. Also runs on adoption."""
        await self.downloads.direct()
        await self.tabs.start()

    async def assign(self, assignment: Assignment) -> None:
        """Applies a session's settings. With the default ones it sends nothing. Also runs on adoption."""
        self.refs = Refs(assignment.journal)
        self.snapshots = Snapshots(self.refs)
        self.files = self.downloads.files = Files(assignment, self._exchange)
        self.network.gate = self.downloads.gate = assignment.gate
        self._parts = Parts(self.tabs, self.refs, self.network, self.files, self.downloads)
        if kinds := assignment.options.policy.block_resources:
            await block_resources(self.tabs, kinds)
        await self.tabs.assign(assignment)

    async def reapply(self) -> None:
        """Restores the settings that a departed CDP client took with it."""
        await self.downloads.direct()
        await self.tabs.reapply()

    async def close(self) -> None:
        """Stops the engine's own work, and leaves the pages as they are. Safe to repeat."""
        await self.downloads.close()
        await self.tabs.close()

    async def begin(self, action: Action, tab_id: str | None, deadline: float, overseer: Overseer) -> Doing:
        """Chooses the action's tab, which becomes the active one: the one named, or else that of its ref."""
        target = action.source if isinstance(action, Drag) else action
        tab = await self._tab_for(tab_id, target.ref if isinstance(target, Target) else None)
        if action.type != "close_tab":
            self.tabs.activate(tab)
        doing = Doing(self._parts, overseer, tab, deadline, self._last_started)
        if action.type != "wait":
            self._last_started = doing.started
        return doing

    async def perform(self, doing: Doing, action: Action) -> JsonValue:
        self.tabs.acting += 1
        try:
            return await perform(doing, action, lambda: self.pictures.still(doing.tab))
        finally:
            self.tabs.acting -= 1

    async def observe(
        self, batch: Batch, results: list[ActionResult], reader: str, *, settled: bool, deadline: float
    ) -> Step:
        """The step that answers a batch. It never fails: a page that cannot be read is described as such."""
        step = Step(ok=all(result.ok for result in results), results=results, settled=settled)
        by = max(deadline, now() + _LAST_LOOK_S)
        try:
            if batch.snapshot != "none":
                whole = batch.snapshot == "view" or bool(step.failure and step.failure.code == STALE_REF.name)
                step.snapshot = await self.read(lambda tab: self.snapshots.for_step(tab, reader, whole=whole), by=by)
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
            step.dialog = next((other.dialog for other in (tab, *self.tabs.all.values()) if other.dialog), None)
        step.tabs, step.downloads = self.tabs.describe(), self.downloads.take_news()
        step.console_errors, step.network_errors = self.console.take_error_count(), self.network.take_error_count()
        step.blocked = self.network.take_refusals()
        return step

    async def read(
        self,
        look: Callable[[Tab], Awaitable[T]],
        tab_id: str | None = None,
        ref: str | None = None,
        by: float | None = None,
    ) -> T:
        """Looks at a tab without waiting for the action under way, and again if the page changes meanwhile."""
        tab = await self._tab_for(tab_id, ref)
        try:
            async with asyncio.timeout_at(by or now() + READ_TIMEOUT_S), tab.unobstructed():
                for _ in range(_READ_ATTEMPTS - 1):
                    document = tab.main.document
                    with suppress(DocumentGoneError):
                        return await look(tab)
                    await self.tabs.changes.until(lambda: not document.alive, now() + 0.1)  # noqa: B023
                    with suppress(DocumentGoneError):
                        await tab.main.document.call("parsed")
                return await look(tab)
        except TimeoutError:
            tab.hung = not tab.main.loader
            state = "is not answering" if tab.hung else "is still waiting for its next page"
            raise TIMEOUT(f"Tab {tab.id} {state}. Wait, navigate, or use close_tab.") from None
        except CdpError as error:
            raise BROWSER_ERROR(f"The page could not be read: {error.message}.") from None

    async def _tab_for(self, tab_id: str | None, ref: str | None) -> Tab:
        owner = self.tabs.holding(self.refs.find(ref).document.frame.id) if ref else None
        if owner and tab_id and self.tabs.get(tab_id) is not owner:
            raise INVALID_REQUEST(f"{ref} is in tab {owner.id}, not in {tab_id}.")
        return await self.tabs.current(owner.id if owner else tab_id)
