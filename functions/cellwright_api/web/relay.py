"""Joins a caller's WebSocket to one on the session's node. Messages pass through unparsed.

Each direction waits for its write before it reads again, so a slow reader holds the sender back and not our memory.
"""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any

from aiohttp import ClientWebSocketResponse, WSMsgType
from litestar import WebSocket

from cellwright_api.web.shutdown import delaying_stop, stopping
from cellwright_core.infra.outages import explain
from cellwright_core.workflows.routing.routes import Route

_STALL_S = 60
_NORMAL, _POLICY_VIOLATION, _SERVICE_RESTART = 1000, 1008, 1012


async def relay(
    socket: WebSocket[Any, Any, Any], admission: Awaitable[Route], path: str, *, keepalive: str, max_bytes: int
) -> None:
    """Runs until a side leaves, the key lapses or we stop. A refusal is an HTTP error in place of the upgrade."""
    await socket.receive()
    try:
        route = await admission
        node = await route.connect(path, max_bytes=max_bytes)
    except Exception as exception:
        await _refuse(socket, exception)
        return
    try:
        await socket.send({"type": "websocket.accept", "subprotocol": None, "headers": []})
    except BaseException:
        await node.close()
        raise
    with delaying_stop():
        await _pass_messages(socket, node, route.caller.key_id, keepalive)


async def _pass_messages(
    socket: WebSocket[Any, Any, Any], node: ClientWebSocketResponse, key_id: str, keepalive: str
) -> None:
    link, state = _Link(socket, node), socket.app.state
    parts = (
        state.key_watch.until_lapsed(key_id),
        stopping.wait(),
        link.inward(),
        link.outward(),
        link.watch(keepalive, state.settings.keepalive_s),
    )
    lapsed, *_ = tasks = list(map(asyncio.create_task, parts))
    to_caller = to_node = _SERVICE_RESTART
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        to_node = _SERVICE_RESTART if stopping.is_set() else _NORMAL
        to_caller = _POLICY_VIOLATION if lapsed.done() else _NORMAL if link.node_is_done else _SERVICE_RESTART
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        closing = (socket.send({"type": "websocket.close", "code": to_caller, "reason": ""}), node.close(code=to_node))
        with suppress(TimeoutError):  # Either may be gone, or may have stopped reading.
            await asyncio.wait_for(asyncio.gather(*closing, return_exceptions=True), 2)


async def _refuse(socket: WebSocket[Any, Any, Any], exception: Exception) -> None:
    error = explain(exception)
    headers = {"Content-Type": "application/problem+json", **error.headers()}
    send: Any = socket.send  # Litestar's types lack ASGI's denial response.
    encoded = [(name.encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "websocket.http.response.start", "status": error.status, "headers": encoded})
    await send({"type": "websocket.http.response.body", "body": error.problem_json().encode()})


class _Link:
    def __init__(self, socket: WebSocket[Any, Any, Any], node: ClientWebSocketResponse) -> None:
        self.node_is_done = False
        """Whether the node said so. aiohttp's `close_code` is also 1000 for a connection that just ended."""
        self._receive = socket.receive
        self._send: Any = socket.send
        self._node = node
        self._sending = False
        self._sent_at = time.monotonic()

    async def inward(self) -> None:
        while True:
            event = await self._receive()
            if event["type"] != "websocket.receive":
                return
            # Some clients send JSON in binary frames. Chromium takes text alone.
            text = event.get("text")
            await self._node.send_frame(text.encode() if text is not None else event["bytes"] or b"", WSMsgType.TEXT)

    async def outward(self) -> None:
        while True:
            message = await self._node.receive()
            if message.type is WSMsgType.TEXT:
                await self._to_caller({"type": "websocket.send", "text": message.data})
            elif message.type is WSMsgType.BINARY:
                await self._to_caller({"type": "websocket.send", "bytes": message.data})
            else:
                self.node_is_done = message.type is WSMsgType.CLOSE and message.data == _NORMAL
                return

    async def watch(self, keepalive: str, interval_s: float) -> None:
        """Breaks a silence, and returns if the caller has stopped reading."""
        while True:
            await asyncio.sleep(min(interval_s, _STALL_S) / 4)
            silence_s = time.monotonic() - self._sent_at
            if self._sending and silence_s > _STALL_S:
                return
            if not self._sending and silence_s >= interval_s:
                await asyncio.wait_for(self._to_caller({"type": "websocket.send", "text": keepalive}), _STALL_S)

    async def _to_caller(self, event: dict[str, Any]) -> None:
        self._sending, self._sent_at = True, time.monotonic()
        await self._send(event)
        self._sending = False
