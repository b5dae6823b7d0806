"""Keeps ChromeDriver from emptying a tab.

As it starts BiDi, it sends one of the browser's tabs to about:blank, and which one is a matter of chance. So where a
tab holds a page, it is given the session's proxy as the browser's address, and we pass on every command but that one.
"""

import asyncio
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import orjson
from aiohttp import WSMsgType, web

from cellwright_node.browsers.egress.dial import dial_own
from cellwright_node.cdp.endpoint import Socket
from cellwright_node.session.cdp_relay import client_socket
from cellwright_node.session.services import Services


class DriverDetour:
    def __init__(self, services: Services) -> None:
        self.address = services.context.browser.proxy_address
        self._browser = services.context.browser
        self._egress = services.egress
        self._starting = False

    @contextmanager
    def while_starting(self) -> Iterator[None]:
        """ChromeDriver connects during this, and stays connected."""
        host = self._egress.direct_host = f"{secrets.token_hex(16)}.localhost"
        self._egress.own_hosts[host] = partial(dial_own, web.Server(self._serve, access_log=None))
        self._starting = True
        try:
            yield
        finally:
            self._starting, self._egress.direct_host = False, None
            del self._egress.own_hosts[host]

    async def _serve(self, request: web.BaseRequest) -> web.StreamResponse:
        socket = {"webSocketDebuggerUrl": f"ws://{self.address}/devtools/browser"}
        if "Origin" in request.headers or not self._starting:
            return web.Response(status=403)
        if request.path == "/json/version":
            product = (await self._browser.connection.browser.send("Browser.getVersion"))["product"]
            return web.json_response(self._browser.endpoint.version | socket | {"Browser": product})
        if request.path == "/json/list":  # It only waits for there to be a page.
            return web.json_response([{"id": "page", "type": "page", "url": "about:blank"} | socket])
        driver = client_socket()
        await driver.prepare(request)
        async with await self._browser.endpoint.connect() as browser:
            copies = [asyncio.create_task(self._copy(*ends)) for ends in ((driver, browser), (browser, driver))]
            try:
                await asyncio.wait(copies, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for copy in copies:
                    copy.cancel()
                await asyncio.gather(*copies, return_exceptions=True)
        return driver

    async def _copy(
        self, source: Socket | web.WebSocketResponse[bool], sink: Socket | web.WebSocketResponse[bool]
    ) -> None:
        while (frame := await source.receive()).type is WSMsgType.TEXT:
            message = frame.data
            if self._starting and b'"Page.navigate"' in message:
                command = orjson.loads(message)
                if command.get("method") == "Page.navigate":
                    message = orjson.dumps(command | {"method": "Page.getFrameTree", "params": {}})
            await sink.send_frame(message, WSMsgType.TEXT)
