"""The tabs of one context: which there are, which is active, and how each is set up before it runs."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from cellwright_node.browsers.targets import RESUME, Targets
from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.events.stream import Events
from cellwright_node.page.model.assignment import Assignment, SavedTab, SavedTabs
from cellwright_node.page.model.changes import Changes, now
from cellwright_node.page.model.emulation import Emulation, metrics
from cellwright_node.page.model.helper_pages import HelperPages
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.target_setup import SET_UP_S, WORKERS, Preparer, SetUp, close_unloaded
from cellwright_plumbing.background import Background
from cellwright_wire.actions import DEFAULT_MAX_PAGES
from cellwright_wire.errors import NOT_FOUND, CellwrightError
from cellwright_wire.results import PAGE_LIMIT
from cellwright_wire.results import Tab as TabInfo
from cellwright_wire.sessions import Viewport


class Tabs:
    def __init__(self, targets: Targets, context_id: str | None) -> None:
        self.all: dict[str, Tab] = {}
        self.active: Tab | None = None
        """None only when a CDP client has closed every tab. `current` then opens one."""
        self.changes = Changes()
        self.events = Events()
        self.redactor = self.events.redactor
        self.passwords = self.events.passwords
        self.acting = 0
        self.refusal: tuple[float, CellwrightError] | None = None
        """When a tab was last closed for being one too many."""
        self.expects_new_tab: Callable[[], bool] = lambda: True
        """Whether a tab that has no opener, and that we did not open, is a CDP client's and not an extension's."""
        self._creating = 0
        self._browser = targets.browser
        self._targets = targets
        self._context_id = context_id
        self._emulation = Emulation(self._targets.user_agent, self._targets.version)
        self._preparer = Preparer(
            self._emulation, context_id or self._targets.default_context, self.changes, self.spawn
        )
        self.sessions = self._preparer.sessions
        """Every page, cross-site frame and worker, with its target's description and its tab."""
        self._assignment: Assignment | None = None
        self._opened = 0
        self._next_id: str | None = None
        self._lately_closed: deque[Tab] = deque(maxlen=8)
        self._switch_listeners: list[Callable[[Tab], object]] = []
        self._background = Background()
        self._blank: Params = {"url": "about:blank"} | ({"browserContextId": context_id} if context_id else {})
        self.helpers = HelperPages(
            self._browser, self._blank, partial(self._on_attached, None), self.changes, self._background
        )
        self._stops = [
            self._browser.on("Target.detachedFromTarget", self._on_detached),
            self._browser.on("Target.targetInfoChanged", self._on_info),
        ]

    def on_target(self, set_up: SetUp) -> None:
        """Awaits `set_up` on each new page, cross-site frame and worker, before that is resumed.

        A paused target may not answer, so use `post`: commands still run in order, ahead of the page's scripts.
        """
        self._preparer.set_ups.append(set_up)

    def on_new_tab(self, set_up: Callable[[Tab], Awaitable[object]]) -> None:
        """As `on_target`, for tabs alone."""

        async def if_tab(session: CdpSession, tab: Tab | None) -> None:
            if tab and tab.session is session:
                await set_up(tab)

        self.on_target(if_tab)

    def on_switch(self, listener: Callable[[Tab], object]) -> None:
        """`listener` gets each tab that becomes the active one, and must not block."""
        self._switch_listeners.append(listener)

    async def start(self) -> None:
        self._targets.claim(self._context_id, partial(self._on_attached, None))
        await self.current()
        await self.changes.until(lambda: all(tab.ready for tab in self.all.values()))

    async def assign(self, assignment: Assignment) -> None:
        emulation, journal = self._emulation, assignment.journal
        warm = emulation.commands("page")
        emulation.options = assignment.options
        emulation.viewport = journal.viewport.get() or assignment.options.viewport
        if saved := journal.tabs.get():
            self._restore(saved, journal.tabs_by_target.read())
        self._assignment = assignment
        self._save()
        if assignment.options.geolocation:
            await self._allow_geolocation()
        if assignment.options.ignore_https_errors and self._context_id is None:
            await self._browser.post("Security.setIgnoreCertificateErrors", {"ignore": True})
        if emulation.commands("page") != warm and (replies := await self._preparer.emulate()):
            await asyncio.wait(replies, timeout=SET_UP_S)

    @property
    def emulation(self) -> Emulation:
        return self._emulation

    @property
    def has_touch(self) -> bool:
        return self._emulation.options.has_touch

    async def _allow_geolocation(self) -> None:
        where = {"browserContextId": self._context_id} if self._context_id else {}
        granted: Params = {"permission": {"name": "geolocation"}, "setting": "granted"}
        await self._browser.post("Browser.setPermission", granted | where)

    async def reapply(self) -> None:
        # Chromium skips metrics that equal the last ones that we sent, though another client has undone them.
        for tab in filter(self.is_own, list(self.all.values())):
            with suppress(CdpError):
                await tab.session.post("Emulation.clearDeviceMetricsOverride")
        await self._preparer.emulate()

    async def set_viewport(self, viewport: Viewport, tab: Tab) -> None:
        assert self._assignment
        self._emulation.viewport = viewport
        self._assignment.journal.viewport.set(viewport)
        await self._preparer.emulate()
        await tab.session.send(*metrics(viewport))

    async def close(self) -> None:
        if self._stops:
            self._targets.release(self._context_id)
        while self._stops:
            self._stops.pop()()
        self._assignment = None
        await self._background.close()

    def is_own(self, tab: Tab) -> bool:
        """Whether it is in the session's context, and not in one that a CDP client made."""
        return tab.context_id == (self._context_id or self._targets.default_context)

    def get(self, tab_id: str) -> Tab:
        if tab := self.all.get(tab_id.lower()):
            return tab
        raise NOT_FOUND(f"There is no tab {tab_id}. The open tabs are {', '.join(self.all) or 'none'}.")

    def holding(self, frame_id: str) -> Tab | None:
        """The tab that has this frame, or had it as its main one until just now."""
        tabs = [*self.all.values(), *self._lately_closed]
        return next((tab for tab in tabs if frame_id in tab.frames or frame_id == tab.target_id), None)

    async def current(self, tab_id: str | None = None) -> Tab:
        tab = self.get(tab_id) if tab_id else self.active or await self.open()
        if not tab.ready:
            await self.changes.until(lambda: tab.ready or tab.closed)
        return tab

    async def open(self) -> Tab:
        if len(self.all) >= self._limit:
            raise self._too_many()
        return await self._create()

    async def reopen(self, tab_id: str | None) -> Tab:
        """A blank tab that has the id of one from before a sleep."""
        self._next_id = tab_id
        try:
            return await self.open()
        finally:
            self._next_id = None
            self.all = _in_order(self.all.values())

    def rename_only_tab(self, tab_id: str | None) -> None:
        """A woken session's blank tab takes the place of one from before, and gives back the id that it was given."""
        if tab_id and (tab := self.active) and len(self.all) == 1:
            tab.id, self.all, self._opened = tab_id, {tab_id: tab}, self._opened - 1
            self._save()

    async def shut(self, tab: Tab) -> None:
        """The tab is gone from the list at once, though a hung one takes the browser a while to end."""
        tab.dismissed = True
        if [*self.all.values()] == [tab]:  # A browser on a display exits with its last window.
            self._forget(tab)
            await self._create()
        self._forget(tab)
        await self._browser.post("Target.closeTarget", {"targetId": tab.target_id})

    def activate(self, tab: Tab) -> None:
        if tab is self.active:
            return
        self.active = tab
        self._save()
        self.events.emit("tab", {"tab": tab.id, "change": "activated", "url": tab.url})
        if tab.ready:
            self.spawn(self._browser.post("Target.activateTarget", {"targetId": tab.target_id}))
        for listener in self._switch_listeners:
            listener(tab)
        self.changes.notify()

    def describe(self) -> list[TabInfo]:
        return [
            TabInfo(id=t.id, url=t.url, title=t.title, active=t is self.active, opener=t.opener and t.opener.id)
            for t in self.all.values()
        ]

    def spawn(self, work: Coroutine[Any, Any, object]) -> None:
        """For commands sent from a listener, to a target that may be gone by then."""

        async def run() -> None:
            with suppress(CdpError):
                await work

        self._background.spawn(run()).add_done_callback(lambda _: work.close())

    @property
    def _limit(self) -> int:
        return (self._assignment and self._assignment.options.policy.max_pages) or DEFAULT_MAX_PAGES

    def _too_many(self) -> CellwrightError:
        return PAGE_LIMIT(f"This session may have {self._limit} tabs open (max_pages). Close one first.")

    def _by_target(self, target_id: str | None) -> Tab | None:
        return next((tab for tab in self.all.values() if tab.target_id == target_id), None)

    async def _create(self) -> Tab:
        self._creating += 1
        try:
            target = await self._browser.send("Target.createTarget", self._blank)
            await self.changes.until(lambda: target["targetId"] not in self.helpers.held)
        finally:
            self._creating -= 1
        if tab := self._by_target(target["targetId"]):
            return await self.current(tab.id)
        raise self._too_many()

    def _on_attached(self, tab: Tab | None, session: CdpSession, info: Params) -> None:
        if info["type"] == "page" and self.helpers.hold_back(session, info):
            return
        if info["type"] == "page" and not self._by_target(info["targetId"]):
            if self._assignment and len(self.all) >= self._limit:
                self._turn_away(session, info)
                return
            tab = self._add(session, info)
        elif info["type"] == "iframe" and tab:
            tab.add_remote_frame(session, info)
        elif info["type"] not in WORKERS:
            self.spawn(session.post(RESUME))
            return
        self.sessions[session] = (info, tab)
        session.on("Target.attachedToTarget", partial(self._on_child, tab))
        session.on("Target.detachedFromTarget", self._on_detached)
        self.spawn(self._preparer.prepare(session, info, tab))

    def _on_child(self, tab: Tab | None, event: Params) -> None:
        self._on_attached(tab, self._browser.connection.session(event["sessionId"]), event["targetInfo"])

    def _turn_away(self, session: CdpSession, info: Params) -> None:
        self.refusal = (now(), self._too_many())
        if opener := self._by_target(info.get("openerId")):
            opener.popup = None
        self.changes.notify()
        self.spawn(close_unloaded(session, info))

    def _add(self, session: CdpSession, info: Params) -> Tab:
        self._opened += self._next_id is None
        tab_id, self._next_id = self._next_id or f"t{self._opened}", None
        tab = self.all[tab_id] = Tab(tab_id, session, info, self.changes, self.events)
        opener = self._by_target(info.get("openerId"))
        if opener is None and self.active and self.active.popup:
            opener = self.active
        tab.opener = opener
        if opener and opener.popup:
            if opener.popup[1].startswith(("http", "blob:")):
                tab.main.asked_at = now()
            opener.popup = None
        session.on("Page.javascriptDialogOpening", partial(self._on_dialog, tab))
        self.events.emit("tab", {"tab": tab.id, "change": "opened", "url": tab.url, "opener": opener and opener.id})
        # A window that a page or an extension opens of its own accord must not take the next action.
        if opener is None and self.active and not self._creating and not self.expects_new_tab():
            self.spawn(self._browser.post("Target.activateTarget", {"targetId": self.active.target_id}))
        elif self.acting or opener is None or opener.popup_by_user:
            self.activate(tab)
        self._save()
        return tab

    def _on_dialog(self, tab: Tab, event: Params) -> None:
        if event["type"] == "beforeunload" and tab.leaving:
            self.spawn(tab.session.post("Page.handleJavaScriptDialog", {"accept": True}))

    def _on_info(self, event: Params) -> None:
        if tab := self._by_target(event["targetInfo"]["targetId"]):
            tab.title = event["targetInfo"]["title"]

    def _on_detached(self, _: Params) -> None:
        gone = [session for session in self.sessions if session.gone]
        for session in gone:
            tab = self.sessions.pop(session)[1]
            if tab and tab.session is session:
                self._forget(tab)
        # The target that held a process's locale and time zone takes them with it.
        if gone and self._assignment and (self._emulation.options.locale or self._emulation.options.timezone):
            self.spawn(self._preparer.emulate())

    def _forget(self, tab: Tab) -> None:
        if self.all.pop(tab.id, None) is None:
            return
        tab.mark_closed()
        self._lately_closed.append(tab)
        self.events.emit("tab", {"tab": tab.id, "change": "closed", "url": tab.url})
        if tab is self.active:
            self.active = None
            if (
                successor := tab.opener
                if tab.opener and not tab.opener.closed
                else next(reversed(self.all.values()), None)
            ):
                self.activate(successor)
        self._save()

    def _save(self) -> None:
        if self._assignment:
            ids = {tab.target_id: SavedTab(tab.id, tab.opener.id if tab.opener else None) for tab in self.all.values()}
            self._assignment.journal.tabs.set(SavedTabs(active=self.active and self.active.id, opened=self._opened))
            self._assignment.journal.tabs_by_target.replace(ids)

    def _restore(self, saved: SavedTabs, ids: dict[str, SavedTab]) -> None:
        self._opened, openers = saved.opened, {}
        for tab in self.all.values():
            if tab.target_id in ids:
                tab.id, openers[tab] = ids[tab.target_id]
            else:
                self._opened += 1
                tab.id = f"t{self._opened}"
        self.all = _in_order(self.all.values())
        for tab, opener in openers.items():
            tab.opener = self.all.get(opener or "")
        self.active = self.all.get(saved.active or "", self.active)


def _in_order(tabs: Iterable[Tab]) -> dict[str, Tab]:
    return {tab.id: tab for tab in sorted(tabs, key=lambda tab: int(tab.id[1:]))}
