"""The active tab's repaints, for the recorder and whoever else watches. Every frame of a session passes here."""

import asyncio
import base64
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.tab import Tab
from cellwright_node.page.tabs import Tabs


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    tab: str
    metadata: Params
    """Chromium's: the viewport's size and its scroll position."""


@dataclass(frozen=True, eq=False)
class Subscriber:
    """The cast serves its most demanding subscriber, so another may get more, and larger, frames than it asks for."""

    take: Callable[[Picture], object]
    """It must not block."""
    interval_s: float
    max_side: int
    quality: int


class Screencast:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._subscribers: set[Subscriber] = set()
        self._tab: Tab | None = None
        self._stop_listening: Callable[[], None] = lambda: None
        self._ack: asyncio.TimerHandle | None = None
        self._arrived = asyncio.Event()
        tabs.on_switch(lambda _: self._restart())

    def subscribe(self, subscriber: Subscriber) -> None:
        self._subscribers.add(subscriber)
        self._restart()

    def unsubscribe(self, subscriber: Subscriber) -> None:
        self._subscribers.discard(subscriber)
        self._restart()

    async def refresh(self, timeout_s: float) -> None:
        """Has subscribers given the page as it is now, whether or not it has repainted."""
        self._restart()
        self._arrived.clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._arrived.wait(), timeout_s)

    def _restart(self) -> None:
        self._stop_listening()
        self._stop_listening = lambda: None
        if self._ack:
            self._ack.cancel()
        before, self._tab = self._tab, self._tabs.active if self._subscribers else None
        if before:
            self._tabs.spawn(before.session.post("Page.stopScreencast"))
        if self._tab:
            self._stop_listening = self._tab.session.on("Page.screencastFrame", self._on_frame)
            self._tabs.spawn(self._start(self._tab))

    async def _start(self, tab: Tab) -> None:
        await self._tabs.changes.until(lambda: tab.ready or tab.closed)
        while tab is self._tab and not tab.session.gone:
            side = max(subscriber.max_side for subscriber in self._subscribers)
            quality = max(subscriber.quality for subscriber in self._subscribers)
            size = {"format": "jpeg", "quality": quality, "maxWidth": side, "maxHeight": side}
            try:
                # Chromium then encodes nothing until our ack, and answers that with the last repaint.
                await tab.session.send("Page.startScreencast", {**size, "maxFramesInFlight": 1, "sendLastFrame": True})
                return
            except CdpError as error:
                if "already" in error.message:
                    return
                await asyncio.sleep(0.2)  # It refuses while a navigation commits, or the page has crashed.

    def _on_frame(self, event: Params) -> None:
        assert self._tab
        picture = Picture(base64.b64decode(event["data"]), self._tab.id, event["metadata"])
        interval_s = min(subscriber.interval_s for subscriber in self._subscribers)
        self._ack = asyncio.get_running_loop().call_later(interval_s, self._send_ack, self._tab, event["sessionId"])
        self._arrived.set()
        for subscriber in list(self._subscribers):
            subscriber.take(picture)

    def _send_ack(self, tab: Tab, cast: int) -> None:
        self._tabs.spawn(tab.session.post("Page.screencastFrameAck", {"sessionId": cast}))
