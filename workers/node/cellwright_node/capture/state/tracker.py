"""Knows a session's cookies and storage, and brings that up to date by reading only what may have changed."""

import asyncio
import json
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from weakref import WeakKeyDictionary

from cellwright_node.browsers.browser import BrowserContext
from cellwright_node.capture.state.cookies import CookieJar
from cellwright_node.capture.state.journal import CaptureJournal
from cellwright_node.capture.state.local_seed import LocalSeed
from cellwright_node.capture.state.script import StorageScript, visit_origins
from cellwright_node.capture.state.session_storage import SessionStorage, first_party_origin, without_empty
from cellwright_node.capture.state.views import read_view
from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.model.bridge import Stored
from cellwright_node.page.model.frames import Document
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.pages import Pages
from cellwright_plumbing.background import Background
from cellwright_protocol.states import MAX_STATE_BYTES, STATE_UNAVAILABLE, BrowserState, OriginState, TabState, TabView
from cellwright_wire.profiles import MAX_ORIGINS

_TAB_ANSWERS_S = 2
# Escaping makes JSON text longer when it is nested in more JSON.
_MAX_STORED_CHARS = MAX_STATE_BYTES // 2


class StateTracker:
    def __init__(
        self,
        context: BrowserContext[Pages],
        journal: CaptureJournal,
        on_change: Callable[[], object],
        on_drop: Callable[[str], object],
    ) -> None:
        """`on_drop` is told what had to be left out."""
        self._tabs = context.pages.tabs
        self._journal = journal
        self._on_change = on_change
        self._on_drop = on_drop
        self._cookies = CookieJar(context, journal)
        self._origins: dict[str, OriginState] = {}
        self._stale: Counter[str] = Counter()
        """The writes that each origin has had since it was read."""
        self._fresh: set[str] = set()
        """The origins that the capture under way has read."""
        self._overflowed = False
        self._in_part: set[str] = set()
        """The origins whose last read had to leave something out."""
        self._databases_written: set[str] = set()
        self._session_storage = SessionStorage(self._tabs, journal)
        self._seed: LocalSeed | None = None
        self._scripts: WeakKeyDictionary[Document, StorageScript] = WeakKeyDictionary()
        self._views: WeakKeyDictionary[Tab, TabView] = WeakKeyDictionary()
        self._read_by: dict[str, StorageScript] = {}
        self._reading: dict[StorageScript, asyncio.Task[None]] = {}
        self._background = Background()

    async def start(self, state: BrowserState | None, *, adopted: bool, reopens: bool) -> None:
        """A new session's browser is given `state`. An adopted one has moved on from it.

        If the caller `reopens` the state's tabs, it calls `finish_restoring` after that.
        """
        if state:
            self._origins = dict(state.origins)
        if state and adopted:
            self._cookies.adopt(state.cookies)
            self._session_storage.adopt(state)
            self._stale = Counter(self._origins.keys())
        elif state:
            self._session_storage.seed_from(state)
            self._seed = LocalSeed.for_state(self._tabs, state) if reopens else None
            await self._restore(state)
        self._tabs.on_new_tab(self._follow)
        for tab in list(self._tabs.all.values()):
            with suppress(CdpError):
                await self._follow(tab)
        if self._seed:
            await self._seed.plant()

    async def finish_restoring(self) -> None:
        if seed := self._seed:
            if not seed.is_used:
                await self._write_origins(self._origins.keys() & {seed.origin})
            seed.remove()

    async def capture(self, *, helpers: bool, views_s: float = 0) -> BrowserState:
        """`helpers` allows a page to be opened for an origin that no tab can answer for. A CDP client would see it.

        With `views_s` it also reads drafts and scroll positions, and gives each page that long to answer.
        """
        self._fresh.clear()
        reads: list[asyncio.Task[None]] = []
        for (tab, origin), document in self._shown().items():
            script = self._scripts.setdefault(document, StorageScript(tab.session, document.frame.id))
            # A page does not answer while it spins, shows a dialog, or waits for a navigation to commit.
            answers = not (tab.obstacle or tab.hung or tab.main.loader or script in self._reading)
            if answers and (tab is self._tabs.active or origin in self._stale):
                reads.append(self._start_reading(tab, origin, script))
        cookies = await self._cookies.read()
        if reads:
            await asyncio.wait(reads, timeout=_TAB_ANSWERS_S)
        if helpers and (unread := self._stale.keys() - self._fresh):
            await visit_origins(self._tabs, unread, self._read)
        tabs = self._session_storage.describe_tabs()
        if views_s:
            await asyncio.gather(*(self._add_view(tab, self._tabs.all[tab.id or ""], views_s) for tab in tabs))
        left_out = self._in_part or self._overflowed or self._session_storage.overflowed
        return BrowserState(
            cookies=cookies,
            origins=self._origins,
            session=without_empty(self._session_storage.latest),
            tabs=tabs,
            viewport=viewport.model_dump() if (viewport := self._journal.viewport.get()) else None,
            restrictions=self._journal.restrictions.get(),
            whole=not (self._stale.keys() - self._fresh or left_out),
        )

    async def close(self) -> None:
        await self._background.close()

    async def _add_view(self, described: TabState, tab: Tab, wait_s: float) -> None:
        described.view = self._views[tab] = await read_view(self._tabs, tab, wait_s, self._views.get(tab))

    async def _restore(self, state: BrowserState) -> None:
        if state.cookies and (refused := await self._cookies.restore(state.cookies)):
            self._on_drop(f"{refused} cookies that the browser did not take, which the saved state keeps")
        await self._write_origins(state.origins.keys() - {self._seed and self._seed.origin})

    async def _write_origins(self, origins: Collection[str]) -> None:
        async def write(origin: str, script: StorageScript) -> None:
            await script.functions.write(self._origins[origin].local, self._origins[origin].databases)

        for origin, error in (await visit_origins(self._tabs, origins, write)).items():
            raise STATE_UNAVAILABLE(f"The browser refused the saved storage of {origin}: {error.message}.")

    async def _follow(self, tab: Tab) -> None:
        if not self._tabs.is_own(tab):
            return
        tracked: set[str] = set()

        def arrive(origin: str) -> None:
            self._session_storage.arrived(tab, origin)
            if origin.startswith("http") and origin not in tracked and len(tracked) < MAX_ORIGINS:
                tracked.add(origin)
                self._tabs.spawn(tab.session.post("Storage.trackIndexedDBForStorageKey", {"storageKey": f"{origin}/"}))
                # Its first scripts may have run before the tracking begins.
                self._on_database({"storageKey": f"{origin}/"})
            self._on_change()

        # Cross-site frames have sessions of their own, so whatever commits here is first-party.
        tab.session.on("Page.frameNavigated", lambda event: arrive(event["frame"].get("securityOrigin", "")))
        for change in ("ItemAdded", "ItemUpdated", "ItemRemoved", "ItemsCleared"):
            tab.session.on(f"DOMStorage.domStorage{change}", self._on_item)
        for change in ("Content", "List"):
            tab.session.on(f"Storage.indexedDB{change}Updated", self._on_database)
        await tab.session.post("DOMStorage.enable")
        await self._session_storage.follow(tab)
        for shown_in, origin in self._shown():
            if shown_in is tab:
                arrive(origin)

    def _shown(self) -> dict[tuple[Tab, str], Document]:
        """A document for each first-party origin in each tab. The main frame's comes first, and wins."""
        return {
            (tab, frame.origin): frame.document
            for tab in filter(self._tabs.is_own, self._tabs.all.values())
            for frame in reversed(tab.frames.values())
            if frame.document.session is tab.session and frame.origin.startswith("http")
        }

    def _start_reading(self, tab: Tab, origin: str, script: StorageScript) -> asyncio.Task[None]:
        async def read() -> None:
            try:
                with suppress(CdpError):
                    await self._read(origin, script, tab)
            finally:
                del self._reading[script]

        self._reading[script] = self._background.spawn(read())
        return self._reading[script]

    async def _read(self, origin: str, script: StorageScript, tab: Tab | None = None) -> None:
        reply = await self._ask(origin, script, tab)
        if not reply["copied"] and origin in self._databases_written:  # The writes that it waited for were real.
            reply = await self._ask(origin, script, tab)
        self._fresh.add(origin)
        self._in_part.discard(origin)
        if reply["skipped"]:
            self._in_part.add(origin)
            self._on_drop(f"IndexedDB data of {origin} that is too large, or cannot leave the browser")

    async def _ask(self, origin: str, script: StorageScript, tab: Tab | None) -> Stored:
        # A document tells only what has changed since its own last read, which serves only if we still hold that.
        everything = self._read_by.pop(origin, None) is not script
        written, writes = origin in self._databases_written, self._stale.get(origin)
        self._databases_written.discard(origin)
        reply = await script.functions.read(everything, written)
        if reply["origin"] != origin:
            raise CdpError("storage", "the frame has moved on")
        if self._stale.get(origin) == writes:
            self._stale.pop(origin, None)
        if tab and "session" in reply:
            self._session_storage.note(tab, origin, dict(reply["session"]))
        changes: Params = {part: str(text) for part, text in reply.items() if part in ("local", "databases")}
        if "databases" in changes and reply["leftOut"] and (earlier := self._origins.get(origin)):
            copies = (changes["databases"], earlier.databases, reply["leftOut"])
            changes["databases"] = await asyncio.to_thread(_with_earlier_copies, *copies)
        if changes:
            self._keep(origin, self._origins.get(origin, OriginState()).model_copy(update=changes))
        self._read_by[origin] = script
        return reply

    def _keep(self, origin: str, stored: OriginState) -> None:
        others = [held.size for name, held in self._origins.items() if name != origin]
        if not stored.size:
            self._origins.pop(origin, None)
        elif len(others) < MAX_ORIGINS and sum(others) + stored.size <= _MAX_STORED_CHARS:
            self._origins[origin] = stored
        else:
            self._overflowed = True
            self._on_drop("storage past the limit of a state")

    def _on_item(self, event: Params) -> None:
        if event["storageId"]["isLocalStorage"] and (origin := first_party_origin(event["storageId"])):
            self._mark_stale(origin)
            if self._seed:
                self._seed.note_write(origin)
        self._on_change()

    def _on_database(self, event: Params) -> None:
        if (origin := first_party_origin(event)) and self._mark_stale(origin):
            self._databases_written.add(origin)
        self._on_change()

    def _mark_stale(self, origin: str) -> bool:
        if origin not in self._stale and len(self._stale) >= MAX_ORIGINS:
            self._overflowed = True
            return False
        self._stale[origin] += 1
        return True


def _with_earlier_copies(databases: str, earlier: str, left_out: list[str]) -> str:
    """A database that has grown too large to copy is kept as it was when it last could be."""
    kept = [database for database in json.loads(earlier) if database["name"] in left_out]
    return json.dumps([*json.loads(databases), *kept], separators=(",", ":")) if kept else databases
