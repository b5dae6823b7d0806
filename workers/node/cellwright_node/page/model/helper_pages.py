"""Blank pages in a session's context that are no tabs, and emit no events."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress

from cellwright_node.browsers.targets import RESUME, Taker
from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.page.model.changes import Changes
from cellwright_plumbing.background import Background


class HelperPages:
    """A target is announced before we are told its id, so while a helper is starting every new page is held back."""

    def __init__(
        self, browser: CdpSession, blank: Params, take_page: Taker, changes: Changes, background: Background
    ) -> None:
        self.held: dict[str, tuple[CdpSession, Params]] = {}
        self._browser = browser
        self._blank = blank
        self._take_page = take_page
        self._changes = changes
        self._background = background
        self._starting = 0

    @asynccontextmanager
    async def open(self) -> AsyncIterator[CdpSession]:
        self._starting += 1
        creation = self._background.spawn(self._create())
        try:
            yield await asyncio.shield(creation)
        finally:
            self._background.spawn(self._close(creation))

    def hold_back(self, session: CdpSession, info: Params) -> bool:
        """Whether this new page may be a helper. If it proves not to be, `take_page` gets it."""
        if self._starting:
            self.held[info["targetId"]] = (session, info)
        return bool(self._starting)

    async def _create(self) -> CdpSession:
        try:
            target = await self._browser.send("Target.createTarget", self._blank | {"background": True})
            session = self.held.pop(target["targetId"])[0]
        finally:
            self._starting -= 1
            while self.held and not self._starting:
                self._take_page(*self.held.pop(next(iter(self.held))))
            self._changes.notify()
        await session.post(RESUME)
        return session

    async def _close(self, creation: Awaitable[CdpSession]) -> None:
        with suppress(CdpError):
            target = await (await creation).send("Target.getTargetInfo")
            await self._browser.post("Target.closeTarget", {"targetId": target["targetInfo"]["targetId"]})
