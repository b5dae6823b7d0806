"""A session's repaints, for the recorder and all who watch: those of the tab in use, or of one that they name."""

import asyncio
from contextlib import suppress

from cellwright_node.capture.recording.tab_cast import FRAMES_TO_SCREEN, Subscriber, TabCast
from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs

_NEXT_FRAME = "await new Promise(drawn => requestAnimationFrame(() => setTimeout(drawn)));"
_UNTIL_ON_SCREEN = f"(async () => {{ {_NEXT_FRAME * FRAMES_TO_SCREEN} }})()"
"""For the page's own world, since a page that only a CDP client drove has not loaded our bundle."""


class Screencast:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._casts: dict[Tab, TabCast] = {}
        self._pins: dict[Subscriber, Tab | None] = {}
        self._joined: dict[Subscriber, TabCast] = {}
        self._chosen: Tab | None = None
        tabs.on_switch(lambda _: self.show(None))
        tabs.events.listen(lambda kind, _: self._arrange() if kind == "tab" else None)

    @property
    def shown(self) -> Tab | None:
        return self._chosen if self._chosen and not self._chosen.closed else self._tabs.active

    def show(self, tab: Tab | None) -> None:
        """In place of the active tab, until that changes or this is given None. Actions still go to the active one."""
        self._chosen = tab
        self._arrange()

    def subscribe(self, subscriber: Subscriber, tab: Tab | None = None) -> None:
        """A frame follows each call, whether or not the page has repainted."""
        self._joined.pop(subscriber, None)
        self._pins[subscriber] = tab
        self._arrange()

    def unsubscribe(self, subscriber: Subscriber) -> None:
        self._pins.pop(subscriber, None)
        if cast := self._joined.pop(subscriber, None):
            cast.unsubscribe(subscriber)

    def make_way(self) -> None:
        for cast in self._casts.values():
            cast.make_way()

    async def until_painted(self, timeout_s: float) -> None:
        """A cast begins with what was last drawn, which may be from before the page's latest change."""
        if (tab := self.shown) and not tab.obstacle:
            with suppress(TimeoutError, CdpError):
                async with asyncio.timeout(timeout_s):
                    await tab.session.send("Runtime.evaluate", {"expression": _UNTIL_ON_SCREEN, "awaitPromise": True})

    def _arrange(self) -> None:
        for subscriber, pinned in self._pins.items():
            tab = pinned or self.shown
            if tab and tab not in self._casts:
                self._casts[tab] = TabCast(self._tabs, tab)
            before, cast = self._joined.get(subscriber), self._casts[tab] if tab and not tab.closed else None
            if before and before is not cast:
                self._joined.pop(subscriber).unsubscribe(subscriber)
            if cast and before is not cast:
                self._joined[subscriber] = cast
                cast.subscribe(subscriber)
        self._casts = {tab: cast for tab, cast in self._casts.items() if not tab.closed}
