"""Gives a woken tab its localStorage as its page loads, which saves starting a helper page's renderer first."""

import json
from asyncio import Future

from cellwright_node.capture.state.session_storage import remove_seed
from cellwright_node.cdp.connection import Params
from cellwright_node.page.model.frames import WORLD
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_protocol.states import BrowserState

_MAX_CHARS = 256 * 2**10
"""Each item comes back to us as an event, so larger storage is left to a helper page."""
_SEED = """if (location.origin === {origin} && !localStorage.length)
  for (const [name, value] of JSON.parse({items})) localStorage.setItem(name, value)"""


class LocalSeed:
    """The site may send the tab elsewhere. The seed then stays unused, and the origin must be written another way."""

    def __init__(self, tabs: Tabs, origin: str, items: str) -> None:
        self.origin = origin
        self.is_used = False
        self._tabs = tabs
        self._source = _SEED.format(origin=json.dumps(origin), items=json.dumps(items))
        self._planted: tuple[Tab, Future[Params]] | None = None

    @classmethod
    def for_state(cls, tabs: Tabs, state: BrowserState) -> "LocalSeed | None":
        """Only for a single tab, since two would race. IndexedDB cannot be written ahead of a page's scripts."""
        for origin, stored in state.origins.items() if len(state.tabs) == 1 else ():
            if state.tabs[0].url.startswith(f"{origin}/") and stored.databases == "[]" and stored.size <= _MAX_CHARS:
                return cls(tabs, origin, stored.local)
        return None

    async def plant(self) -> None:
        tab = await self._tabs.current()
        script = {"source": self._source, "worldName": WORLD}
        self._planted = tab, await tab.session.post("Page.addScriptToEvaluateOnNewDocument", script)

    def note_write(self, origin: str) -> None:
        """The seed runs before a page's scripts, so any write to its origin shows that it has run."""
        if origin == self.origin:
            self.is_used = True
            self.remove()

    def remove(self) -> None:
        """It is used once, or a reload would undo a sign-out."""
        if self._planted:
            self._tabs.spawn(remove_seed(*self._planted))
        self._planted = None
