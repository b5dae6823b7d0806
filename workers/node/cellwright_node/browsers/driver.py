"""The ChromeDriver beside one browser. Like the browser, it may be compromised."""

import asyncio
from io import BytesIO
from typing import NamedTuple

from yarl import URL

from cellwright_node.browsers.runtimes.base import DriverAddress
from cellwright_node.cdp.endpoint import Socket, local_client
from cellwright_plumbing.transport import read_capped
from cellwright_protocol.cdp import MAX_MESSAGE_BYTES


class Reply(NamedTuple):
    status: int
    body: bytes


class Driver:
    def __init__(self, address: DriverAddress) -> None:
        self.debugger_address = f"127.0.0.1:{address.debugging_port}"
        """The browser, as ChromeDriver reaches it."""
        self.starting_session = asyncio.Lock()
        self._http = local_client(address.listening, timeout_s=None)

    async def call(self, method: str, path: str, body: bytes = b"") -> Reply:
        """`path` is percent-encoded already."""
        data = BytesIO(body or b"{}") if method == "POST" else None
        async with self._http.request(method, URL(path, encoded=True), data=data) as response:
            return Reply(response.status, await read_capped(response, MAX_MESSAGE_BYTES))

    async def connect(self, webdriver_id: str) -> Socket:
        """A BiDi client of this WebDriver session. Its text messages come as bytes."""
        path = f"/session/{webdriver_id}"
        return await self._http.ws_connect(path, max_msg_size=MAX_MESSAGE_BYTES, decode_text=False)

    async def close(self) -> None:
        await self._http.close()
