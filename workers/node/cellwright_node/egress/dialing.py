"""Opens connections to addresses that have been checked, directly or through the caller's upstream proxy."""

import asyncio
import base64
import os
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohappyeyeballs
from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError, ProxyType
from python_socks.async_.asyncio import Proxy as Tunnel

from cellwright_wire.addresses import Address, AddressRules
from cellwright_wire.errors import CellwrightError, ErrorCode
from cellwright_wire.sessions import Proxy

CONNECTION_FAILED = ErrorCode("connection_failed", 502)
PROXY_FAILED = ErrorCode("proxy_failed", 502)
PROXY_AUTH_FAILED = ErrorCode("proxy_auth_failed", 502)


class Stream(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter


async def dial(host: str, addresses: Sequence[Address], port: int) -> Stream:
    """Connects to whichever address answers first."""
    candidates = [
        info for address in addresses for info in aiohappyeyeballs.addr_to_addr_infos((str(address), port)) or ()
    ]
    try:
        connected = await aiohappyeyeballs.start_connection(candidates, happy_eyeballs_delay=0.25)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else "no address answered"
        raise CONNECTION_FAILED(f"Could not connect to {host}:{port}: {cause}.") from None
    return Stream(*await asyncio.open_connection(sock=connected))


class Upstream:
    def __init__(self, proxy: Proxy, rules: AddressRules) -> None:
        server = urlsplit(proxy.server)
        self.forwards_http = server.scheme == "http"
        """Many HTTP proxies refuse CONNECT to port 80, so plain requests are handed to them whole."""
        self._host, self._port = server.hostname or "", server.port or 0
        self._proxy = proxy
        self._rules = rules

    @property
    def headers(self) -> list[tuple[bytes, bytes]]:
        """What a forwarded request must carry."""
        if self._proxy.username is None:
            return []
        login = f"{self._proxy.username}:{self._proxy.password or ''}".encode()
        return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(login))]

    def login_refused(self) -> CellwrightError:
        return PROXY_AUTH_FAILED(f"The upstream proxy {self._proxy.server} refused the user name and password.")

    async def connect(self, host: str, port: int, *, plain_http: bool) -> Stream:
        addresses = await self._rules.resolve(self._host, self._port)
        if plain_http and self.forwards_http:
            try:
                return await dial(self._host, addresses, self._port)
            except CellwrightError:
                raise self._unreachable() from None
        kind = ProxyType.HTTP if self.forwards_http else ProxyType.SOCKS5
        for address in addresses:
            tunnel = Tunnel(kind, str(address), self._port, self._proxy.username, self._proxy.password, rdns=True)
            try:
                return Stream(*await asyncio.open_connection(sock=await tunnel.connect(host, port)))
            except (ProxyConnectionError, ProxyTimeoutError):
                continue
            except (ProxyError, OSError, EOFError) as error:
                if getattr(error, "error_code", None) == 407 or "authentication" in str(error).lower():
                    raise self.login_refused() from None
                raise PROXY_FAILED(f"The upstream proxy did not connect to {host}:{port}: {str(error)[:200]}") from None
        raise self._unreachable()

    def _unreachable(self) -> CellwrightError:
        return PROXY_FAILED(f"The upstream proxy {self._proxy.server} cannot be reached.")
