"""Makes each target ready while it is paused, so that our settings precede its first script."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

from cellwright_node.browsers.targets import AUTO_ATTACH, RESUME
from cellwright_node.cdp.connection import CdpError, CdpSession, Command, Params
from cellwright_node.page.model.changes import Changes
from cellwright_node.page.model.emulation import Emulation
from cellwright_node.page.model.frames import bundle
from cellwright_node.page.model.tab import Tab
from cellwright_plumbing.background import log_failure
from cellwright_wire.bodies import MAX_BODY_BYTES

SET_UP_S = 2
_FIRST_REQUEST_S = 0.5
_CHILDREN = AUTO_ATTACH | {"filter": [{"type": "iframe"}, {"type": "worker"}]}
# The page's own process keeps its latest response bodies, and sends one only when it is asked for.
_BUFFERS = {"maxTotalBufferSize": 3 * MAX_BODY_BYTES, "maxResourceBufferSize": MAX_BODY_BYTES, "maxPostDataSize": 1}
WORKERS = ("worker", "shared_worker", "service_worker")

SetUp = Callable[[CdpSession, Tab | None], Awaitable[object]]


class Preparer:
    def __init__(
        self,
        emulation: Emulation,
        context_id: str | None,
        changes: Changes,
        spawn: Callable[[Coroutine[Any, Any, object]], None],
    ) -> None:
        """Only targets in `context_id` are emulated."""
        self.emulation = emulation
        self.sessions: dict[CdpSession, tuple[Params, Tab | None]] = {}
        self.set_ups: list[SetUp] = []
        self._context_id = context_id
        self._changes = changes
        self._spawn = spawn

    async def prepare(self, session: CdpSession, info: Params, tab: Tab | None) -> None:
        try:
            commands: list[Command] = [("Network.enable", _BUFFERS), ("Target.setAutoAttach", _CHILDREN)]
            if tab and info["type"] not in WORKERS:
                tab.follow(session)
                _, tree = await session.post_all([("Page.enable", {}), ("Page.getFrameTree", {})])
                tree.add_done_callback(partial(_add_tree, tab, session))
                hooks = {"source": bundle("hooks"), "runImmediately": True}
                commands.append(("Page.addScriptToEvaluateOnNewDocument", hooks))
                if tab.session is session and tab.opener and tab.context_id == self._context_id:
                    commands += self._correct_first_request(session)
            for set_up in self.set_ups:
                try:
                    async with asyncio.timeout(SET_UP_S):
                        await set_up(session, tab)
                except CdpError:
                    pass
                except Exception as error:
                    log_failure("setting up a target", error)
            commands += [*self._emulation_for(info), ("Runtime.enable", {}), (RESUME, {})]
            await asyncio.wait(await session.post_all(commands), timeout=SET_UP_S)
        finally:
            if tab and tab.session is session:
                tab.ready = True
                self._changes.notify()

    def _correct_first_request(self, popup: CdpSession) -> list[Command]:
        """A popup's first request is given its client hints before we can attach."""

        def undo(_: Params) -> None:
            stop()
            self._spawn(popup.post("Network.setExtraHTTPHeaders", {"headers": {}}))

        stop = popup.on("Network.requestWillBeSent", undo)
        return [("Network.setExtraHTTPHeaders", {"headers": self.emulation.hint_headers()})]

    def _emulation_for(self, info: Params) -> list[Command]:
        # The first locale and time zone win, so a CDP client's own contexts are left to it.
        own = info.get("browserContextId") == self._context_id
        return self.emulation.commands(info["type"]) if own else []

    async def emulate(self) -> list[asyncio.Future[Params]]:
        replies = []
        for session, (info, _) in list(self.sessions.items()):
            with suppress(CdpError):
                replies += await session.post_all(self._emulation_for(info))
        return replies


async def close_unloaded(session: CdpSession, info: Params) -> None:
    """Closed while paused, a popup would leave its opener paused. Closed with a request held, it would send that."""
    held: asyncio.Queue[Params] = asyncio.Queue()
    session.on("Fetch.requestPaused", held.put_nowait)
    await session.post_all([("Fetch.enable", {}), (RESUME, {})])
    with suppress(TimeoutError):
        request = await asyncio.wait_for(held.get(), _FIRST_REQUEST_S)
        await session.send("Fetch.failRequest", {"requestId": request["requestId"], "errorReason": "Aborted"})
    await session.connection.browser.post("Target.closeTarget", {"targetId": info["targetId"]})


def _add_tree(tab: Tab, session: CdpSession, reply: asyncio.Future[Params]) -> None:
    if not reply.cancelled() and not reply.exception():
        tab.add_tree(session, reply.result()["frameTree"])
