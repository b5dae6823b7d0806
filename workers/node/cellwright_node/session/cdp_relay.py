"""Joins one raw CDP client to the browser. Commands are judged; replies and events pass through unparsed."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import orjson
import structlog
from aiohttp import WSCloseCode, WSMsgType, web

from cellwright_node.browsers.browser import BrowserContext
from cellwright_node.cdp.connection import Params
from cellwright_node.cdp.endpoint import Socket
from cellwright_node.page.pages import Pages
from cellwright_node.session.cdp_commands import CloseSession, Forward, Refuse, judge
from cellwright_node.session.lifecycle import Session
from cellwright_protocol.cdp import MAX_MESSAGE_BYTES
from cellwright_wire.sessions import EndReason

log = structlog.get_logger()

RESUME_WITHIN_S = 10

_INPUT = ("Input.", "Page.navigate", "Page.reload", "Page.bringToFront")
_SCRIPTS = ("Runtime.evaluate", "Runtime.callFunctionOn")
_LEFT_TAB_S = 1
"""A script may only be reading, so it draws the view to its tab once the other has been left alone for this long."""
_ATTACHMENTS = (b'{"method":"Target.attachedToTarget"', b'{"method":"Target.detachedFromTarget"')


def client_socket() -> web.WebSocketResponse[bool]:
    """The ping finds a replica that vanished without closing, whose socket would keep the session from idling."""
    return web.WebSocketResponse(max_msg_size=MAX_MESSAGE_BYTES, compress=False, decode_text=False, heartbeat=150)


class Relay:
    def __init__(
        self,
        session: Session,
        context: BrowserContext[Pages],
        client: web.WebSocketResponse[bool],
        browser: Socket,
        on_work: Callable[[str], None],
        for_extension: Callable[[bytes], bytes] | None = None,
    ) -> None:
        """`on_work` is given the id of each target that the client works in.

        `for_extension` rewrites each command that goes to a page or a worker of an extension.
        """
        self.client_left = False
        """Whether its replica said so. aiohttp's `close_code` is also 1000 for a connection that just ended."""
        self._session = session
        self._context = context
        self._client = client
        self._browser = browser
        self._pauses_new_tabs = False
        self._resumes = 0
        self._unanswered = 0
        self._on_work = on_work
        self._for_extension = for_extension
        self._targets: dict[str, str] = {}
        self._in_extensions: set[str] = set()
        self._working_in, self._worked_at = "", 0.0
        self._hung = asyncio.Event()

    async def run(self) -> None:
        stop_watching = self._context.browser.connection.browser.on("Target.attachedToTarget", self._on_target)
        work = (self._outward(), self._inward(), self._hung.wait(), self._session.ended.wait())
        outward, *others = tasks = [asyncio.create_task(part) for part in work]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            stop_watching()
            for task in others:
                task.cancel()
            self._count_unanswered(-self._unanswered)
            await asyncio.gather(*others, return_exceptions=True)
            # The browser must have let go before our settings are sent again, or its letting go would undo them.
            # After a cancelled read, aiohttp would not wait for its answer.
            closing = (outward, self._browser.close(), self._client.close(code=WSCloseCode.OK))
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*closing, return_exceptions=True), 1)

    async def _inward(self) -> None:
        download_path = str(self._context.exchange.downloads_inside)
        while (frame := await self._client.receive()).type is WSMsgType.TEXT:
            match judge(frame.data, download_path):
                case Forward() as command:
                    self._track(command)
                    message = command.message
                    if self._for_extension and str(command.session_id) in self._in_extensions:
                        message = self._for_extension(message)
                    self._count_unanswered(1)
                    await self._browser.send_frame(message, WSMsgType.TEXT)
                case Refuse(reply):
                    await self._client.send_frame(reply, WSMsgType.TEXT)
                case CloseSession(reply):
                    await self._client.send_frame(reply, WSMsgType.TEXT)
                    await self._session.stop(EndReason.CLOSED)
        self.client_left = frame.type is WSMsgType.CLOSE and frame.data == WSCloseCode.OK

    async def _outward(self) -> None:
        while (frame := await self._browser.receive()).type is WSMsgType.TEXT:
            if frame.data.startswith(_ATTACHMENTS):
                self._note_attachment(orjson.loads(frame.data)["params"])
            elif self._unanswered and frame.data.startswith(b'{"id"'):
                self._count_unanswered(-1)
            await self._client.send_frame(frame.data, WSMsgType.TEXT)

    def _count_unanswered(self, more: int) -> None:
        self._unanswered += more
        self._session.cdp_clients.unanswered += more

    def _note_attachment(self, event: Params) -> None:
        if "targetInfo" in event:
            self._targets[event["sessionId"]] = event["targetInfo"]["targetId"]
            if event["targetInfo"]["url"].startswith("chrome-extension://"):
                self._in_extensions.add(event["sessionId"])
        else:
            self._in_extensions.discard(event["sessionId"])
            self._targets.pop(event["sessionId"], None)

    def _follow(self, method: str, target: str) -> None:
        may_leave = target == self._working_in or time.monotonic() - self._worked_at > _LEFT_TAB_S
        if method.startswith(_INPUT) or (method in _SCRIPTS and may_leave):
            self._working_in, self._worked_at = target, time.monotonic()
            self._on_work(target)

    def _track(self, command: Forward) -> None:
        if target := self._targets.get(str(command.session_id)):
            self._follow(command.method, target)
        if command.method == "Runtime.runIfWaitingForDebugger":
            self._resumes += 1
        elif command.method == "Target.setAutoAttach" and command.session_id is None:
            params = command.params
            self._pauses_new_tabs = bool(params.get("autoAttach") and params.get("waitForDebuggerOnStart"))

    def _on_target(self, event: Params) -> None:
        if self._pauses_new_tabs and event["targetInfo"]["type"] == "page":
            asyncio.get_running_loop().call_later(RESUME_WITHIN_S, self._drop_unless_resumed, self._resumes)

    def _drop_unless_resumed(self, resumes_before: int) -> None:
        """Only this client can resume what it paused, but its leaving does that too."""
        if self._resumes == resumes_before and not self._client.closed:
            log.warning("CDP client dropped for holding a new tab paused", session=self._session.id)
            self._hung.set()
