"""Waits for a page's data, for longer than an action does. A reader wants it all, and an agent a quick step."""

import math
from contextlib import suppress

from cellwright_node.page.model.changes import now
from cellwright_node.page.model.frames import DocumentGoneError
from cellwright_node.page.model.network import Network
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs

_LOADING_S = 10
"""How long a page that has asked for nothing may go on saying that it is loading."""
_SHELL_S = 3
_DRAW_MS = 1000
_RECHECK_S = 0.25
_MAX_ROUNDS = 20


async def await_requests(tabs: Tabs, network: Network, tab: Tab, since: float, by: float) -> bool:
    """Whether the tab's page, and the data that it has asked for since that time, arrived before `by`."""
    while tab.main.loader or network.pending(tab, since):
        if now() >= by:
            return False
        await tabs.changes.until(
            lambda: not (tab.main.loader or network.pending(tab, since)), min(by, now() + _RECHECK_S)
        )
    await tab.main.document.script.parsed()
    return True


async def await_content(tabs: Tabs, network: Network, tab: Tab, since: float, by: float, *, settled: bool) -> bool:
    """Whether the page had all that it asked for, and no longer said that it was loading, before `by`.

    `settled` says whether the work that its loading caused has already ended.
    """
    active_at, rounds = now(), 0
    while now() < by:
        with suppress(DocumentGoneError):
            script = tab.main.document.script
            if tab.main.loader or network.pending(tab, since) or not settled:
                if (rounds := rounds + 1) > _MAX_ROUNDS or not await await_requests(tabs, network, tab, since, by):
                    return False
                await script.settle(_DRAW_MS)
                settled, active_at = True, now()
            elif await script.is_loading():
                if now() > active_at + _LOADING_S:
                    return False
                await script.changed(100)
            elif now() < active_at + _SHELL_S and await script.is_shell():
                await script.changed(100)
            elif not network.pending(tab, since):
                return not network.pending(tab, since, math.inf)
    return False
