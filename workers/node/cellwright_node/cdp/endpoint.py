"""A browser's DevTools server. It may be compromised, so it cannot send us anywhere else."""

import re
from pathlib import Path
from typing import Self

import aiohttp
import orjson

from cellwright_protocol.cdp import MAX_MESSAGE_BYTES

Socket = aiohttp.ClientWebSocketResponse[bool]


class Endpoint:
    version: dict[str, str]
    """What `/json/version` says, but for the socket's URL."""
    _path: str

    def __init__(self, address: Path | int) -> None:
        self._http = local_client(address, timeout_s=30)

    @classmethod
    async def discover(cls, address: Path | int) -> Self:
        endpoint = cls(address)
        try:
            async with endpoint._http.get("/json/version") as response:
                if (response.content_length or 2**30) > 2**16:
                    raise aiohttp.ClientPayloadError("the version document is too long")
                document = {str(name): str(value) for name, value in orjson.loads(await response.read()).items()}
                response.close()
            path = re.search(r"/devtools/browser/[0-9a-f-]{36}$", document.pop("webSocketDebuggerUrl", ""))
            if path is None:
                raise aiohttp.ClientPayloadError("the version document names no socket")
        except BaseException:
            await endpoint.close()
            raise
        endpoint._path = path[0]
        endpoint.version = document | {"Browser": document.get("Browser", "").removeprefix("Headless")}
        return endpoint

    async def connect(self) -> Socket:
        """A new client of the browser. Its text messages come as bytes."""
        return await self._http.ws_connect(self._path, max_msg_size=MAX_MESSAGE_BYTES, decode_text=False)

    async def close(self) -> None:
        await self._http.close()


def local_client(address: Path | int, *, timeout_s: float | None) -> aiohttp.ClientSession:
    """For a server on a Unix socket, or on a port of the host's loopback."""
    unix = isinstance(address, Path)
    return aiohttp.ClientSession(
        "http://localhost" if unix else f"http://127.0.0.1:{address}",
        connector=aiohttp.UnixConnector(str(address), limit=0) if unix else aiohttp.TCPConnector(limit=0),
        middlewares=[_no_redirects],
        timeout=aiohttp.ClientTimeout(total=timeout_s),
        auto_decompress=False,
    )


async def _no_redirects(request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    response = await handler(request)
    if 300 <= response.status < 400:
        response.close()
        raise aiohttp.ClientPayloadError("the browser answered with a redirect")
    return response
