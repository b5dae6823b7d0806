"""The node's own CDP connection to a browser, and the sessions that it carries."""

import asyncio
import itertools
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import orjson
import structlog
from aiohttp import WSMsgType

from cellwright_node.cdp.endpoint import Socket

log = structlog.get_logger()

Params = dict[str, Any]
Command = tuple[str, Params]
Listener = Callable[[Params], object]


class CdpError(Exception):
    """The browser refused a command."""

    def __init__(self, method: str, message: str) -> None:
        super().__init__(f"{method}: {message}")
        self.method = method
        self.message = message


class TargetGoneError(CdpError):
    """The target was closed or has crashed, or the whole browser has."""


class CdpSession:
    """Commands and events of one target, or of the browser itself."""

    def __init__(self, connection: "Connection", session_id: str | None) -> None:
        self.connection = connection
        self.id = session_id
        self.gone: str | None = None
        """Why this session takes no more commands."""
        self._listeners: defaultdict[str, list[Listener]] = defaultdict(list)
        self._pending: dict[int, tuple[str, asyncio.Future[Params]]] = {}

    async def send(self, method: str, params: Params | None = None) -> Params:
        return await (await self.post(method, params))

    async def post(self, method: str, params: Params | None = None) -> asyncio.Future[Params]:
        """Writes a command and returns its reply's future, so that several can be in flight, in order."""
        if self.gone:
            raise TargetGoneError(method, self.gone)
        command_id = next(self.connection.ids)
        reply: asyncio.Future[Params] = asyncio.get_running_loop().create_future()
        self._pending[command_id] = (method, reply)
        reply.add_done_callback(lambda _: self._forget(command_id, reply))
        message: Params = {"id": command_id, "method": method, "params": params or {}}
        if self.id:
            message["sessionId"] = self.id
        try:
            await self.connection.socket.send_frame(orjson.dumps(message), WSMsgType.TEXT)
        except ConnectionError:
            self.end("the browser has gone")
        return reply

    async def post_all(self, commands: Iterable[Command]) -> list[asyncio.Future[Params]]:
        return [await self.post(*command) for command in commands]

    async def send_all(self, commands: Iterable[Command]) -> list[Params]:
        """Several commands for the price of one round trip."""
        return [await reply for reply in await self.post_all(commands)]

    def on(self, event: str, listener: Listener) -> Callable[[], None]:
        """Listeners run in the reader, so they must not block. Returns the function that removes this one."""
        self._listeners[event].append(listener)
        return lambda: self._listeners[event].remove(listener)

    def end(self, reason: str) -> None:
        self.gone = reason
        self.fail_pending(reason)

    def fail_pending(self, reason: str) -> None:
        for method, reply in list(self._pending.values()):
            if not reply.done():
                reply.set_exception(TargetGoneError(method, reason))

    def receive(self, message: Params) -> None:
        if "id" not in message:
            for listener in list(self._listeners.get(message["method"], ())):
                try:
                    listener(message.get("params", {}))
                except Exception:
                    log.exception("CDP listener failed", method=message["method"])
            return
        method, reply = self._pending.get(message["id"], ("", None))
        if reply is None or reply.done():
            return
        if "error" in message:
            reply.set_exception(CdpError(method, str(message["error"].get("message"))))
        else:
            reply.set_result(message.get("result", {}))

    def _forget(self, command_id: int, reply: asyncio.Future[Params]) -> None:
        del self._pending[command_id]
        if not reply.cancelled():
            reply.exception()  # A posted command's reply need not be awaited.


class Connection:
    def __init__(self, socket: Socket, on_lost: Callable[[], None]) -> None:
        """`on_lost` is called if the browser goes away, but not after `close`."""
        self.socket = socket
        self.ids = itertools.count(1)
        self.browser = CdpSession(self, None)
        self._sessions: dict[str | None, CdpSession] = {None: self.browser}
        self._parents: dict[str, str | None] = {}
        self._on_lost = on_lost
        self._reader = asyncio.create_task(self._read())

    def session(self, session_id: str) -> CdpSession:
        """The session that a `Target.attachedToTarget` event has announced."""
        return self._sessions[session_id]

    async def close(self) -> None:
        self._reader.cancel()
        self._end(None, "the node let go of the browser")
        with suppress(TimeoutError):  # A hung browser never answers the closing frame.
            await asyncio.wait_for(self.socket.close(), 0.2)

    async def _read(self) -> None:
        try:
            while (frame := await self.socket.receive()).type is WSMsgType.TEXT:
                self._dispatch(parse_json(frame.data))
        except Exception:
            log.exception("the browser broke the protocol")
        self._end(None, "the browser has gone")
        self._on_lost()

    def _dispatch(self, message: Params) -> None:
        session = self._sessions.get(message.get("sessionId"))
        if session is None:
            return
        match message.get("method"):
            case "Target.attachedToTarget":
                child = message["params"]["sessionId"]
                self._sessions[child], self._parents[child] = CdpSession(self, child), session.id
            case "Target.detachedFromTarget":
                self._end(message["params"]["sessionId"], "the target was closed")
            case "Inspector.targetCrashed":
                session.fail_pending("the page crashed")
        session.receive(message)

    def _end(self, session_id: str | None, reason: str) -> None:
        # Chromium does not announce the end of a detached target's own children.
        for child in [child for child, parent in self._parents.items() if parent == session_id]:
            self._end(child, reason)
        self._parents.pop(session_id or "", None)
        if session := self._sessions.pop(session_id, None):
            session.end(reason)


def parse_json(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        # JavaScript strings can hold half a surrogate pair, which is not Unicode. It becomes U+FFFD.
        text = json.dumps(json.loads(data.decode(errors="replace")), ensure_ascii=False)
        return json.loads(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
