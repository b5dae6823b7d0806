"""Joins one BiDi client to ChromeDriver. Commands are judged; replies and events pass through unparsed."""

import asyncio
from contextlib import suppress

from aiohttp import WSCloseCode, WSMsgType, web

from cellwright_node.cdp.endpoint import Socket
from cellwright_node.session.cdp_commands import CloseSession, Forward, Refuse
from cellwright_node.session.lifecycle import Session
from cellwright_node.session.services import Services
from cellwright_node.session.webdriver_rules import judge_bidi
from cellwright_wire.sessions import EndReason

_INPUT = ("input.", "browsingContext.navigate", "browsingContext.reload", "browsingContext.activate")


class BidiRelay:
    def __init__(
        self, session: Session, services: Services, client: web.WebSocketResponse[bool], driver: Socket
    ) -> None:
        self.asked_to_end = False
        """Whether the client ended its WebDriver session over this socket."""
        self._session = session
        self._services = services
        self._client = client
        self._driver = driver

    async def run(self) -> None:
        tasks = [asyncio.create_task(part) for part in (self._outward(), self._inward(), self._session.ended.wait())]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._client.close(code=WSCloseCode.OK), 1)

    async def _inward(self) -> None:
        download_path = str(self._services.context.exchange.downloads_inside)
        while (frame := await self._client.receive()).type is WSMsgType.TEXT:
            match judge_bidi(frame.data, download_path):
                case Forward() as command:
                    self.asked_to_end |= command.method == "session.end"
                    if command.method.startswith(_INPUT):
                        self._services.live.follow_client(str(command.params.get("context")))
                    await self._driver.send_frame(command.message, WSMsgType.TEXT)
                case Refuse(reply):
                    await self._client.send_frame(reply, WSMsgType.TEXT)
                case CloseSession(reply):
                    await self._client.send_frame(reply, WSMsgType.TEXT)
                    await self._session.stop(EndReason.CLOSED)

    async def _outward(self) -> None:
        while (frame := await self._driver.receive()).type is WSMsgType.TEXT:
            await self._client.send_frame(frame.data, WSMsgType.TEXT)
