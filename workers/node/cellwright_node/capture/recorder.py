"""Records one session: its events, its frames, and the state that forks and profiles are made from."""

import asyncio
import base64
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from cellwright_node.browsers.browser import Browser, BrowserContext
from cellwright_node.capture.recording.frames import Frames
from cellwright_node.capture.recording.screencast import Screencast
from cellwright_node.capture.state.journal import CaptureJournal
from cellwright_node.capture.state.keeper import StateKeeper
from cellwright_node.guards.vault import VaultGuard
from cellwright_node.page.pages import Pages
from cellwright_plumbing.background import log_failure
from cellwright_protocol.nodes import Outcome, SessionSpec
from cellwright_protocol.recording.files import RecordingFiles
from cellwright_protocol.states import LATEST, STATE_UNAVAILABLE, BrowserState, unseal_state

Start = Literal["started", "adopted", "woke"]
"""How a session came to this process. It is also the type of the event that says so."""

# Shares of a recording's room. What a page can flood has its own, and cannot crowd out the actions.
_PICTURES, _STATES, _PAGE_EVENTS, _ACTIONS = 0.6, 0.25, 0.1, 0.05
_FROM_THE_PAGE = {"console", "request", "navigation", "dialog", "tab", "download", "snapshot"}
_MAX_DROP_KINDS = 50


class Recorder:
    """Of a session that is not recorded it keeps no more than is needed to save its profile, or to wake it."""

    def __init__(
        self, folder: Path, journal: CaptureJournal, spec: SessionSpec, max_bytes: int, has_clients: Callable[[], bool]
    ) -> None:
        self.recording = RecordingFiles(folder)
        self._has_clients = has_clients
        self._journal = journal
        self._options = spec.options
        self._may_sleep = spec.may_sleep
        self._max_bytes = max_bytes
        self._browser: Browser[Pages] | None = None
        self._keeper: StateKeeper | None = None
        self._frames: Frames | None = None
        self._used: Counter[bool] = Counter()
        self._dropped: Counter[str] = Counter()
        self._finishing: asyncio.Task[None] | None = None
        self._state_is_final = False

    async def start(
        self,
        context: BrowserContext[Pages],
        screencast: Screencast,
        vault: VaultGuard,
        key: bytes,
        sealed_state: str | None,
        start: Start,
    ) -> BrowserState | None:
        """Returns the state that the browser starts from."""
        keeps = self._options.record or self._options.saves_profile or self._options.durable
        if not (keeps or sealed_state or self._may_sleep):
            return None
        adopted = start == "adopted"
        self._browser = context.browser
        state = await asyncio.to_thread(_open, key, sealed_state) if sealed_state else None
        if self._options.record:
            self._used[True] = self._journal.page_event_bytes.get()
            self._used[False] = self.recording.events.size - self._used[True]
            self._frames = Frames(self.recording, screencast, int(self._max_bytes * _PICTURES), self._drop)
            self.recording.events.add(start, {})
            if adopted:
                self._frames.wake()
        self._keeper = StateKeeper(
            context,
            self._journal,
            self.recording.states,
            vault,
            key,
            max_bytes=int(self._max_bytes * _STATES),
            follows=keeps,
            durable=self._options.durable,
            has_clients=self._has_clients,
            on_drop=self._drop,
        )
        if start != "started":
            state = await asyncio.to_thread(self._keeper.load)
        if start == "woke" and state and (first := next(iter(state.tabs), None)):
            context.pages.tabs.rename_only_tab(first.id)
        await self._keeper.start(state, adopted=adopted, reopens=start == "woke")
        context.pages.events.listen(self._on_event)
        return state

    async def finish_restoring(self) -> None:
        """Called once a woken session's tabs are open again."""
        if self._keeper:
            await self._keeper.finish_restoring()

    def tick(self) -> None:
        """No event tells of a cookie that a script sets, or of a key that a person presses."""
        if self._keeper and self._options.durable:
            self._keeper.note_change()

    async def until_kept(self) -> None:
        """Until the last step's state is written, and there is a state at all."""
        if self._finishing:
            await asyncio.wait([self._finishing])
        elif keeper := self._keeper:
            await (keeper.until_kept() if LATEST in self.recording.states.spans else keeper.keep_now())

    async def before_action(self) -> None:
        if self._keeper and self._frames:
            await self._keeper.until_captured()
            self._frames.step_begins()

    async def save_last_state(self, *, views: bool = False) -> bool:
        """Whether the browser gave it. If not, the latest state is that of the last step or checkpoint."""
        if self._keeper and not self._state_is_final and self._browser_is_alive:
            self._state_is_final = await self._keeper.keep_now(final=True, views=views)
        return self._state_is_final

    def finish(self, outcome: Outcome) -> asyncio.Future[None]:
        """Takes the last picture and state. The browser is needed until this is done, but no reply waits for it."""
        if self._finishing is None:
            self._finishing = asyncio.create_task(self._finish(outcome))
        return asyncio.shield(self._finishing)

    async def picture(self, name: str) -> bytes | None:
        kind, _, number = name.partition("/")
        if self._frames and kind == "steps":
            await self._frames.until_pictured(int(number))
        return await asyncio.to_thread(self.recording.pictures.read, name)

    async def state(self, name: str) -> bytes | None:
        """Sealed. For the latest state of a session that is running, its browser is read first."""
        if self._finishing:
            await asyncio.wait([self._finishing])
        elif self._keeper and name != LATEST:
            await self._keeper.until_kept()
        elif self._keeper and not await self._keeper.keep_now() and self._browser_is_alive:
            raise STATE_UNAVAILABLE(
                "The browser did not give its state, or the recording is full. Give a step's seq to use its state."
            )
        return await asyncio.to_thread(self.recording.states.read, name)

    @property
    def _browser_is_alive(self) -> bool:
        return self._browser is not None and not self._browser.lost

    async def _finish(self, outcome: Outcome) -> None:
        try:
            if self._frames:
                alive = self._browser_is_alive
                await asyncio.gather(self._frames.finish(browser_alive=alive), self.save_last_state())
        except Exception as error:  # Every reader awaits this one task, and what was recorded is still good.
            log_failure("finishing a recording", error)
        finally:
            if self._keeper:
                await self._keeper.close()
            self._keeper = self._frames = None
            if self._options.record and not self.recording.events.closed:
                if not outcome.asleep:
                    self.recording.events.add("closed", {"reason": outcome.reason, "dropped": self._dropped})
                elif self.recording.events.types[-1:] != ["slept"]:
                    self.recording.events.add("slept", {"dropped": self._dropped})

    def _on_event(self, kind: str, data: dict[str, Any]) -> None:
        if self._keeper and kind not in ("console", "snapshot"):
            self._keeper.note_change()
        if not self._frames or not self._keeper:
            if self._keeper and kind == "action" and self._options.durable:
                self._keeper.keep_step(None)
            return
        from_page = kind in _FROM_THE_PAGE
        before = self._used[from_page]
        share = _PAGE_EVENTS / 2 if kind == "snapshot" else _PAGE_EVENTS if from_page else _ACTIONS
        if before > self._max_bytes * share:
            self._drop(f"{kind} events")
            if kind == "action" and self._options.durable:
                self._keeper.keep_step(None)
            return
        self._used[from_page] += self.recording.events.add(kind, data)
        if from_page and before >> 18 != self._used[True] >> 18:
            self._journal.page_event_bytes.set(self._used[True])
        if kind == "action":
            self._keeper.keep_step(data["seq"])
            self._frames.step_ended(data["seq"])
        elif kind == "navigation" and data["url"] != "about:blank":
            self._frames.wake()

    def _drop(self, what: str) -> None:
        """The first of each kind is an event. The last event counts them all."""
        if what not in self._dropped and len(self._dropped) >= _MAX_DROP_KINDS:
            return
        self._dropped[what] += 1
        if self._dropped[what] == 1 and self._frames:
            self.recording.events.add("dropped", {"what": what})


def _open(key: bytes, sealed_state: str) -> BrowserState:
    return unseal_state(key, BrowserState, base64.b64decode(sealed_state))
