"""One viewer's socket. It is sent a frame only when it has room, and then the newest, so it holds nobody up.

A frame is binary: the viewport's width and height in CSS pixels (two bytes each, big-endian), then a JPEG.
"""

import asyncio
import struct
import time
from collections import Counter
from contextlib import suppress
from typing import Literal

from aiohttp import WSMsgType, web
from pydantic import TypeAdapter, ValidationError

from cellwright_node.capture.recording.tab_cast import Picture, Subscriber
from cellwright_node.page.model.tab import Tab
from cellwright_node.session.lifecycle import Session, State
from cellwright_node.session.services import Services
from cellwright_wire.errors import FORBIDDEN, CellwrightError
from cellwright_wire.live import Ack, ViewEnded, Viewer, ViewerMessage, ViewState, Watch
from cellwright_wire.problems import invalid_request

_MESSAGE: TypeAdapter[ViewerMessage] = TypeAdapter(ViewerMessage)
_UNACKED_FRAMES = 2
_STALLED_S = 1
_LINGER_S = 1
"""An ack that met a closed socket would reset the connection, and the viewer would lose our last message."""
_LOOK_S = 0.25
"""Titles change and dialogs close without an event."""


class ViewerSocket:
    def __init__(self, session: Session, services: Services, viewer: Viewer, socket: web.WebSocketResponse) -> None:
        self._session = session
        self._services = services
        self._live = self._services.live
        self._viewer = viewer
        self._socket = socket
        self._subscriber = Subscriber(self._take, interval_s=1 / 60, max_side=1920, quality=70)
        self._subscribed = False
        self._pinned: Tab | None = None
        self._newest: Picture | None = None
        self._room = _UNACKED_FRAMES
        self._sent_at = 0.0
        self._news = asyncio.Event()

    async def run(self) -> None:
        connected = self._live.controls.connected
        connected[self._viewer.holder] += 1
        stop_listening = self._services.context.pages.events.listen(lambda *_: self._news.set())
        tasks = [asyncio.create_task(self._send()), asyncio.create_task(self._receive())]
        try:
            for task in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
                with suppress(ConnectionError):
                    task.result()
        finally:
            for task in tasks:
                task.cancel()
            stop_listening()
            self._subscribe(False)
            connected -= Counter([self._viewer.holder])

    def _take(self, picture: Picture) -> None:
        self._newest = picture
        self._news.set()

    def _subscribe(self, wanted: bool) -> None:
        if wanted != self._subscribed:
            self._subscribed = wanted
            if wanted:
                self._services.screencast.subscribe(self._subscriber, self._pinned)
            else:
                self._services.screencast.unsubscribe(self._subscriber)

    def _pin(self, tab: Tab | None) -> None:
        self._subscribe(False)
        self._pinned, self._newest = tab, None
        self._news.set()

    async def _send(self) -> None:
        told: ViewState | None = None
        while True:
            self._news.clear()
            if self._pinned and (self._pinned.closed or self._live.controls.holds(self._viewer)):
                self._pin(None)
            if (state := self._live.state_for(self._viewer, self._pinned, self._session.cdp_clients.count)) != told:
                told = state
                await self._socket.send_str(state.model_dump_json())
            ended = self._session.state is not State.SERVING
            ending: Literal["session_closed", "session_sleeping"] = (
                "session_sleeping" if self._session.falls_asleep else "session_closed"
            )
            if reason := ending if ended else self._live.controls.lapse_of(self._viewer):
                await self._socket.send_str(ViewEnded(reason=reason).model_dump_json())
                self._subscribe(False)
                await asyncio.sleep(_LINGER_S)
                return
            # A viewer in a hidden tab stops acking. The browser then stops encoding for it.
            self._subscribe(self._room > 0 or time.monotonic() - self._sent_at < _STALLED_S)
            if self._room and (picture := self._newest):
                self._newest, self._sent_at = None, time.monotonic()
                self._room -= 1
                size = (round(picture.metadata[side]) & 0xFFFF for side in ("deviceWidth", "deviceHeight"))
                await self._socket.send_bytes(struct.pack("!HH", *size) + picture.jpeg)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), _LOOK_S)

    async def _receive(self) -> None:
        async for received in self._socket:
            if received.type is not WSMsgType.TEXT:
                return
            try:
                await self._handle(_MESSAGE.validate_json(received.data))
            except (ValueError, CellwrightError) as error:
                await self._socket.send_json({"type": "error", "detail": _explain(error)})

    async def _handle(self, message: ViewerMessage) -> None:
        if isinstance(message, Ack):
            self._room = min(self._room + 1, _UNACKED_FRAMES)
            self._news.set()
        elif isinstance(message, Watch):
            self._pin(self._services.engine.tabs.get(message.tab) if message.tab else None)
        elif self._live.controls.holds(self._viewer):
            if message.type == "navigate" and self._viewer.by_link:
                raise FORBIDDEN("A link cannot open an address of its own choosing.")
            with self._session.in_use():
                if message.type != "move" and not self._services.teacher.state.recording:
                    self._live.controls.note_input()
                await self._live.input.wait_turn()
                await self._services.teacher.around(message, self._live.input.apply)


def _explain(error: ValueError | CellwrightError) -> str:
    error = invalid_request(error) if isinstance(error, ValidationError) else error
    return error.detail if isinstance(error, CellwrightError) else str(error)
