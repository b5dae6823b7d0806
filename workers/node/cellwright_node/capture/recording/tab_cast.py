"""One tab's repaints. Every frame of a session passes here."""

import asyncio
import base64
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_node.page.read.masks import Masks, apply_masks, masks_needed

# A cast that waits for an ack still copies every repaint, which on an animated page takes about 0.4 of a core.
# So for a pause this long it is stopped, once so many frames in a row have come as soon as they could.
# Otherwise it is left running, since each start draws and copies the whole screen into new buffers.
_STOP_FOR_S = 0.1
_ANIMATED_FRAMES = 2
FRAMES_TO_SCREEN = 3
"""A change is drawn in the first, and is on the screen by the third."""


@dataclass(frozen=True)
class Picture:
    jpeg: bytes
    tab: str
    url: str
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


class TabCast:
    def __init__(self, tabs: Tabs, source: Tab) -> None:
        self._source = source
        self._tabs = tabs
        self._subscribers: set[Subscriber] = set()
        self._tab: Tab | None = None
        """The source, while it is being cast."""
        self._stop_listening: Callable[[], None] = lambda: None
        self._timer: asyncio.TimerHandle | None = None
        self._just_started = False
        self._asked_at = 0.0
        self._prompt_frames = 0
        self._paused_until = 0.0
        self._last_jpeg = b""
        self._covered: Masks = {}

    def subscribe(self, subscriber: Subscriber) -> None:
        self._subscribers.add(subscriber)
        self._restart()

    def unsubscribe(self, subscriber: Subscriber) -> None:
        self._subscribers.discard(subscriber)
        self._restart()

    def make_way(self) -> None:
        """More repaints are coming, so stops the cast for what is left of its pause."""
        if self._tab and self._paused_until > now():
            self._stop()
            self._timer = asyncio.get_running_loop().call_at(self._paused_until, self._restart)

    def _stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._tab:
            self._stop_listening()
            self._tabs.spawn(self._tab.session.post("Page.stopScreencast"))
        self._tab = None

    def _restart(self) -> None:
        self._stop()
        self._paused_until = 0
        if self._subscribers and not (tab := self._source).closed:
            self._tab, self._just_started, self._asked_at = tab, True, now()
            self._stop_listening = tab.session.on("Page.screencastFrame", partial(self._on_frame, tab))
            self._tabs.spawn(self._start(tab))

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

    def _on_frame(self, tab: Tab, event: Params) -> None:
        if not masks_needed(tab).items() <= self._covered.items():
            self._stop()
            self._tabs.spawn(self._resume_veiled(tab))
            return
        picture = Picture(
            base64.b64decode(event["data"]), tab.id, self._tabs.passwords.text(tab.url), event["metadata"]
        )
        at_rest = self._just_started and picture.jpeg == self._last_jpeg
        prompt = not at_rest and now() - self._asked_at < _STOP_FOR_S
        self._prompt_frames = self._prompt_frames + 1 if prompt else 0
        self._just_started, self._last_jpeg = False, picture.jpeg
        interval_s = min(subscriber.interval_s for subscriber in self._subscribers)
        pause_s = 0 if at_rest else interval_s
        self._paused_until = now() + pause_s if pause_s >= _STOP_FOR_S else 0
        self._timer = asyncio.get_running_loop().call_later(pause_s, self._ack, tab, event["sessionId"])
        if self._prompt_frames >= _ANIMATED_FRAMES:
            self.make_way()
        for subscriber in list(self._subscribers):
            subscriber.take(picture)

    async def _resume_veiled(self, tab: Tab) -> None:
        """A new document may have drawn a secret before it was told to hide it."""
        try:
            cover = await apply_masks(tab)
            for _ in range(FRAMES_TO_SCREEN):
                await tab.main.document.script.next_frame()
            self._covered = cover
        except CdpError:
            await asyncio.sleep(_STOP_FOR_S)
        if self._tab is None:
            self._restart()

    def _ack(self, tab: Tab, cast: int) -> None:
        self._asked_at = now()
        self._tabs.spawn(tab.session.post("Page.screencastFrameAck", {"sessionId": cast}))
