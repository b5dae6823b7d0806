"""Keeps a session's state after each step, and at its end, sealed with its key."""

import asyncio
from collections.abc import Callable

import structlog

from cellwright_node.browsers.browser import BrowserContext
from cellwright_node.capture.state.journal import CaptureJournal
from cellwright_node.capture.state.tracker import StateTracker
from cellwright_node.cdp.connection import CdpError
from cellwright_node.guards.vault import VaultGuard
from cellwright_node.page.pages import Pages
from cellwright_plumbing.background import Background
from cellwright_protocol.recording.pack import Pack
from cellwright_protocol.states import (
    HIDDEN,
    LATEST,
    BrowserState,
    HiddenValues,
    OriginState,
    StateManifest,
    seal_state,
    unseal_state,
)
from cellwright_wire.errors import CellwrightError

log = structlog.get_logger()

_CHECKPOINT_S = 2
_DURABLE_CHECKPOINT_S = 0.6
_CAPTURE_S = 5
_FINAL_CAPTURE_S = 20
_VIEWS_S = 2
_FINAL_VIEWS_S = 10


class StateKeeper:
    def __init__(
        self,
        context: BrowserContext[Pages],
        journal: CaptureJournal,
        pack: Pack,
        vault: VaultGuard,
        key: bytes,
        *,
        max_bytes: int,
        follows: bool,
        durable: bool,
        has_clients: Callable[[], bool],
        on_drop: Callable[[str], object],
    ) -> None:
        """Unless it `follows`, it keeps a state only when asked to. A `durable` one's states can all be woken from."""
        self._follows = follows
        self._durable = durable
        self._is_behind = journal.state_is_behind
        self._tracker = StateTracker(context, journal, self.note_change, on_drop)
        self._pack = pack
        self._vault = vault
        self._hidden_revision = 0
        self._key = key
        self._max_bytes = max_bytes
        self._has_clients = has_clients
        self._on_drop = on_drop
        self._capturing = asyncio.Lock()
        self._writing = asyncio.Lock()
        self._captured: asyncio.Task[BrowserState | None] | None = None
        self._kept: set[asyncio.Task[bool]] = set()
        self._checkpoint: asyncio.TimerHandle | None = None
        self._last: tuple[BrowserState, str] | None = None
        self._parts: dict[str, tuple[OriginState, str]] = {}
        self._closed = False
        self._background = Background()

    async def start(self, state: BrowserState | None, *, adopted: bool, reopens: bool) -> None:
        starting = [self._tracker.start(state, adopted=adopted, reopens=reopens)]
        if state and self._follows and not adopted:
            # A node that restarts knows what the browser holds only from the last state, so there must be one.
            starting.append(self._write(state, None, final=False))
        await asyncio.gather(*starting)

    async def finish_restoring(self) -> None:
        await self._tracker.finish_restoring()

    def note_change(self) -> None:
        """A page that a CDP client drives has no steps, so its state is kept a while after it changes."""
        if self._checkpoint is None and self._follows and not self._closed:
            wait_s = _DURABLE_CHECKPOINT_S if self._durable else _CHECKPOINT_S
            self._checkpoint = asyncio.get_running_loop().call_later(wait_s, self._take_checkpoint)

    def keep_step(self, seq: int | None) -> None:
        """With no `seq`, it is kept only as the latest."""
        self._keep(str(seq) if seq else None, helpers=not self._has_clients())

    async def until_captured(self) -> None:
        """The next action waits for this, or the last step's state could hold that action's work."""
        if self._captured and not self._captured.done():
            await asyncio.wait([self._captured])

    async def until_kept(self) -> None:
        if self._kept:
            await asyncio.wait(self._kept)

    async def keep_now(self, *, final: bool = False, views: bool = False) -> bool:
        """Whether the latest state is now the browser's own."""
        return await asyncio.shield(self._keep(None, helpers=True, final=final, views=views))

    async def close(self) -> None:
        self._closed = True
        if self._checkpoint:
            self._checkpoint.cancel()
        await self.until_kept()
        await self._tracker.close()

    def _take_checkpoint(self) -> None:
        self._checkpoint = None
        if self._pack.size >= self._max_bytes / 2:  # The other half is for steps.
            self._is_behind.set(True)
        elif not self._kept:
            self._keep(None, helpers=False)

    def _keep(self, step: str | None, *, helpers: bool, final: bool = False, views: bool = False) -> asyncio.Task[bool]:
        async def capture() -> BrowserState | None:
            async with self._capturing:
                try:
                    async with asyncio.timeout(_FINAL_CAPTURE_S if final else _CAPTURE_S):
                        views_s = _FINAL_VIEWS_S if views else _VIEWS_S * self._durable
                        return await self._tracker.capture(helpers=helpers, views_s=views_s)
                except (CdpError, TimeoutError):
                    pass
                except Exception as error:
                    # Whatever a browser answers, its session must be able to end. The message could quote a cookie.
                    log.error("state not read", error=type(error).__name__)
            return None

        async def keep(captured: asyncio.Task[BrowserState | None]) -> bool:
            state = await captured
            if step and not (state and state.whole):
                self._on_drop("a part of a step's state that the page did not give")
            async with self._writing:
                try:
                    await self._write(state, step, final=final)
                except (OSError, ValueError, CellwrightError):
                    self._on_drop("step states")
                    state = None
            if views or self._durable:
                self._is_behind.set(state is None)
            return state is not None

        if self._checkpoint:
            self._checkpoint.cancel()
            self._checkpoint = None
        captured = self._background.spawn(capture())
        if step:
            self._captured = captured
        task = self._background.spawn(keep(captured))
        self._kept.add(task)
        task.add_done_callback(self._kept.discard)
        return task

    async def _write(self, state: BrowserState | None, step: str | None, *, final: bool) -> None:
        """What is hidden goes first, so that no state is ever there without it."""
        if self._hidden_revision != self._vault.revision:
            self._require_room(final=final)
            self._pack.add(HIDDEN, seal_state(self._key, HiddenValues(secrets=self._vault.hidden)))
            self._hidden_revision = self._vault.revision
        if state is None:
            return
        if self._last is None or self._last[0] != state:
            self._require_room(final=final)
            self._last = (state, await asyncio.to_thread(self._seal, state))
        if step:
            self._pack.alias(step, self._last[1])

    def _require_room(self, *, final: bool) -> None:
        """The last state may pass the limit, since a profile is saved from it."""
        if self._pack.size > self._max_bytes and not final:
            raise OSError("the limit for states is reached")

    def _seal(self, state: BrowserState) -> str:
        parts = {}
        for origin, stored in state.origins.items():
            if origin not in self._parts or self._parts[origin][0] != stored:
                self._parts[origin] = (stored, self._add(seal_state(self._key, stored)))
            parts[origin] = self._parts[origin]
        self._parts = parts
        names = {origin: name for origin, (_, name) in parts.items()}
        name = self._add(seal_state(self._key, StateManifest(**state.model_dump(exclude={"origins"}), parts=names)))
        self._pack.alias(LATEST, name)
        return name

    def _add(self, sealed: bytes) -> str:
        name = f"part-{len(self._pack.spans)}"
        self._pack.add(name, sealed)
        return name

    def load(self) -> BrowserState | None:
        """The latest state that an earlier process or placement kept. It blocks."""
        if (sealed := self._pack.read(LATEST)) is None:
            return None
        manifest = unseal_state(self._key, StateManifest, sealed)
        for origin, name in manifest.parts.items():
            self._parts[origin] = (unseal_state(self._key, OriginState, self._pack.read(name) or b""), name)
        origins = {origin: stored for origin, (stored, _) in self._parts.items()}
        return BrowserState(**manifest.model_dump(exclude={"parts"}), origins=origins)
