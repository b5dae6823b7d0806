"""Keeps a session's repaints, and chooses from them the picture of each step."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from cellwright_node.capture.recording.screencast import Screencast
from cellwright_node.capture.recording.tab_cast import Picture, Subscriber
from cellwright_protocol.recording.files import RecordingFiles

_INTERVAL_S = 0.25
_PAINT_S = 0.1
_BURST_ENDS_S = 0.1
_LAST_FRAME_S = 2
_MAX_SIDE = 960
_QUALITY = 50
_MAX_PICTURE_BYTES = 2**20
# A session's first page loads without us, and a short session is pictured only as it ends.
_START_AFTER_S = 0.2
_STEPS_SHARE = 0.25
_MAX_WAITING_BYTES = 8 * 2**20
"""Of pictures that are kept in memory while the disk is full."""


class Frames:
    def __init__(
        self, recording: RecordingFiles, screencast: Screencast, max_bytes: int, on_drop: Callable[[str], object]
    ) -> None:
        self._recording = recording
        self._screencast = screencast
        self._max_bytes = max_bytes
        self._on_drop = on_drop
        self._subscriber = Subscriber(self._take, _INTERVAL_S, _MAX_SIDE, _QUALITY)
        self._starting: asyncio.TimerHandle | None = None
        self._count = sum(name.startswith("frames/") for name in recording.pictures.spans)
        self._newest: Picture | None = None
        self._newest_at = self._kept_at = 0.0
        self._kept: Picture | None = None
        self._waiting: dict[int, float] = {}
        """The steps that have no picture yet, and when each ended."""
        self._pictured = asyncio.Event()
        self._arrived = asyncio.Event()
        self._keeping_later: asyncio.TimerHandle | None = None

    def wake(self) -> None:
        """There is something to see."""
        if self._starting is None:
            loop = asyncio.get_running_loop()
            self._starting = loop.call_later(_START_AFTER_S, self._screencast.subscribe, self._subscriber)

    def step_ended(self, seq: int) -> None:
        self.wake()
        self._waiting[seq] = time.monotonic()
        asyncio.get_running_loop().call_later(_INTERVAL_S + 2 * _PAINT_S, self._give_newest, seq)

    def step_begins(self) -> None:
        """A later frame would show this step's work. Steps that come faster than frames share the next one."""
        self._screencast.show(None)
        self._screencast.make_way()
        now = time.monotonic()
        for seq, ended_at in list(self._waiting.items()):
            repainted = self._newest_at > ended_at
            unchanged = now - max(ended_at, self._newest_at + _INTERVAL_S) > _PAINT_S
            if not repainted and not unchanged:
                break
            self._give_newest(seq)

    async def until_pictured(self, seq: int) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(2):
                while seq in self._waiting:
                    self._pictured.clear()
                    await self._pictured.wait()

    async def finish(self, *, browser_alive: bool) -> None:
        if self._starting is None:
            return
        self._starting.cancel()
        may_have_changed = self._waiting or time.monotonic() - self._newest_at < _INTERVAL_S + _PAINT_S
        if browser_alive and (may_have_changed or not self._newest):
            await self._screencast.until_painted(timeout_s=0.5)
            self._screencast.subscribe(self._subscriber)
            self._arrived.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), _LAST_FRAME_S)
        self._screencast.unsubscribe(self._subscriber)
        self._keep_newest()
        self._give_newest(max(self._waiting, default=0))
        self._waiting.clear()
        self._newest = None

    def _take(self, picture: Picture) -> None:
        self._arrived.set()
        if len(picture.jpeg) > _MAX_PICTURE_BYTES:
            self._on_drop("frames")
            return
        if self._keeping_later:
            self._keeping_later.cancel()
            if self._newest and self._newest.tab != picture.tab:
                self._keep_newest()
            self._keeping_later = None
        first, self._newest, self._newest_at = self._newest is None, picture, time.monotonic()
        # Frames grow sparser as their room runs out, so that a long session is covered to its end.
        used = self._recording.pictures.size / (self._max_bytes * (1 - _STEPS_SHARE))
        gap_s = _INTERVAL_S * (0.8 if used < 0.25 else 2 ** (8 * min(used, 1)))
        if used < 1 and self._newest_at - self._kept_at >= gap_s:
            self._keep_newest()
        else:
            if used < 1:  # If no other frame follows, this one is what the page came to show.
                wait_s = _BURST_ENDS_S if used < 0.25 else self._kept_at + gap_s - self._newest_at
                self._keeping_later = asyncio.get_running_loop().call_later(wait_s, self._keep_newest)
            if used >= 0.25:
                self._on_drop("frames")
        if first:
            overdue = [seq for seq, ended_at in self._waiting.items() if self._newest_at - ended_at > _INTERVAL_S]
            self._give_newest(max(overdue, default=0))

    def _give_newest(self, last_seq: int) -> None:
        due = [seq for seq in self._waiting if seq <= last_seq]
        if not due or self._newest is None:
            return
        kept = self._keep_newest()
        for seq in due:
            del self._waiting[seq]
            if kept:
                self._recording.pictures.alias(f"steps/{seq}", f"frames/{self._count}")
            else:
                self._on_drop("step pictures")
        self._pictured.set()

    def _keep_newest(self) -> bool:
        picture = self._newest
        if picture is None or (self._kept and self._kept.jpeg == picture.jpeg and self._kept.url == picture.url):
            return picture is not None
        if self._recording.pictures.size + len(picture.jpeg) > self._max_bytes:
            return False
        if self._recording.pictures.waiting_bytes > _MAX_WAITING_BYTES:
            self._on_drop("frames")
            return False
        self._recording.pictures.add(f"frames/{self._count + 1}", picture.jpeg)
        self._count, self._kept, self._kept_at = self._count + 1, picture, time.monotonic()
        self._recording.events.add("frame", {"number": self._count, "tab": picture.tab, "url": picture.url})
        return True
