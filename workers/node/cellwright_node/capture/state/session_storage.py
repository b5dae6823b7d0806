"""sessionStorage, which only its own tab can reach. So it is followed as it changes, and seeded as pages load."""

import json
from asyncio import Future
from functools import partial

from cellwright_node.capture.state.journal import CaptureJournal
from cellwright_node.cdp.connection import Params
from cellwright_node.page.model.frames import MAX_URL_CHARS, WORLD
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_protocol.states import BrowserState, Items, TabState

_MAX_CHARS = 16 * 2**20
_SEED = """if (location.origin === {origin} && !sessionStorage.length)
  for (const [name, value] of {items}) sessionStorage.setItem(name, value)"""


class SessionStorage:
    def __init__(self, tabs: Tabs, journal: CaptureJournal) -> None:
        self.latest: dict[str, Items] = {}
        """For each origin, as it is in the tab that wrote last, even if that has closed."""
        self.overflowed = False
        self._tabs = tabs
        self._journal = journal
        self._held: dict[Tab, dict[str, Items]] = {}
        self._written = 0
        self._for_any_tab: dict[str, Items] = {}
        self._for_next_tabs: list[dict[str, Items]] = []
        self._seeds: dict[str, dict[Tab, Future[Params]]] = {}

    def seed_from(self, state: BrowserState) -> None:
        """A fork's tabs each get their own. A profile's goes to the first tab that reaches its origin."""
        self.latest = {origin: dict(items) for origin, items in state.session.items()}
        self._for_next_tabs = [tab.session for tab in state.tabs]
        self._for_any_tab = {} if state.tabs else dict(state.session)
        self._journal.unused_session_storage.replace(dict.fromkeys(self._for_any_tab, True))

    def adopt(self, last_kept: BrowserState) -> None:
        """What no tab had reached before the node restarted still waits for one."""
        self.latest = last_kept.session
        unused = self._journal.unused_session_storage.read()
        self._for_any_tab = {origin: dict(items) for origin, items in self.latest.items() if origin in unused}

    async def follow(self, tab: Tab) -> None:
        own = self._for_next_tabs.pop(0) if self._for_next_tabs and tab.opener is None else {}
        self._held[tab] = {origin: dict(items) for origin, items in own.items()}
        for change in ("ItemAdded", "ItemUpdated", "ItemRemoved", "ItemsCleared"):
            tab.session.on(f"DOMStorage.domStorage{change}", partial(self._on_change, tab))
        for origin, items in (self._for_any_tab | own).items():
            source = _SEED.format(origin=json.dumps(origin), items=json.dumps(list(items.items())))
            script = {"source": source, "worldName": WORLD}
            reply = await tab.session.post("Page.addScriptToEvaluateOnNewDocument", script)
            self._seeds.setdefault(origin, {})[tab] = reply

    def arrived(self, tab: Tab, origin: str) -> None:
        """A seed is used once, or a reload would undo a sign-out."""
        seeds = self._seeds.get(origin, {})
        self._journal.unused_session_storage.put(origin, None)
        for spent in list(seeds) if self._for_any_tab.pop(origin, None) else {tab} & seeds.keys():
            self._tabs.spawn(remove_seed(spent, seeds.pop(spent)))

    def note(self, tab: Tab, origin: str, items: Items) -> None:
        """What a tab was seen to hold. It may have begun with its opener's, of which no event tells."""
        if tab in self._held and items != self._held[tab].get(origin, {}) and self._has_room(_chars(items)):
            self._held[tab][origin] = self.latest[origin] = items

    def describe_tabs(self) -> list[TabState]:
        self._held = {tab: held for tab, held in self._held.items() if not tab.closed}
        ordered = sorted(self._held, key=lambda tab: tab is self._tabs.active)
        return [
            TabState(
                id=tab.id,
                url=self._address(tab),
                posted=tab.shows_post,
                session=without_empty(self._for_any_tab | self._held[tab]),
            )
            for tab in ordered
        ]

    def _address(self, tab: Tab) -> str:
        return self._tabs.passwords.text(tab.main.unredacted_url)[:MAX_URL_CHARS] or "about:blank"

    def _on_change(self, tab: Tab, event: Params) -> None:
        origin = first_party_origin(event["storageId"])
        if event["storageId"]["isLocalStorage"] or origin is None or tab not in self._held:
            return
        if not self._has_room(len(event.get("key", "")) + len(event.get("newValue", "")) + 64):
            return
        items = self.latest[origin] = self._held[tab].setdefault(origin, {})
        if "newValue" in event:
            items[event["key"]] = event["newValue"]
        elif "key" in event:
            items.pop(event["key"], None)
        else:
            items.clear()

    def _has_room(self, more: int) -> bool:
        """Counts what is written, and only when that passes the limit what is still held."""
        if self._written + more > _MAX_CHARS and not self.overflowed:
            held = {id(items): items for tab in (self.latest, *self._held.values()) for items in tab.values()}
            self._written = sum(map(_chars, held.values()))
            self.overflowed = self._written + more > _MAX_CHARS * 0.9
        self._written += more
        return not self.overflowed


async def remove_seed(tab: Tab, added: Future[Params]) -> None:
    await tab.session.post("Page.removeScriptToEvaluateOnNewDocument", await added)


def first_party_origin(storage_id: Params) -> str | None:
    """A key with more than an origin names the partition of a third-party frame, which is not kept."""
    key = str(storage_id.get("storageKey", ""))
    return key.removesuffix("/") if key.startswith("http") and "^" not in key else None


def without_empty(by_origin: dict[str, Items]) -> dict[str, Items]:
    return {origin: items for origin, items in by_origin.items() if items}


def _chars(items: Items) -> int:
    return sum(len(name) + len(value) + 64 for name, value in items.items())
