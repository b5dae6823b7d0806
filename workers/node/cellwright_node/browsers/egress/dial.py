"""Opens connections to addresses that have been checked, directly or through the caller's upstream proxy."""

import asyncio
import os
import socket
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohappyeyeballs

from cellwright_node.browsers.egress.handshakes import HandshakeError, LoginError, http_login, http_tunnel, socks_tunnel
from cellwright_plumbing.addresses import Address, AddressRules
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


async def dial_own(server: Callable[[], asyncio.BaseProtocol]) -> Stream:
    """Connects to a server in this process, which listens nowhere."""
    ours, theirs = socket.socketpair()
    await asyncio.get_running_loop().connect_accepted_socket(server, ours)
    return Stream(*await asyncio.open_connection(sock=theirs))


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
        return http_login(self._proxy)

    def login_refused(self) -> CellwrightError:
        return PROXY_AUTH_FAILED(f"The upstream proxy {self._proxy.server} refused the user name and password.")

    async def connect(self, host: str, port: int, *, plain_http: bool) -> Stream:
        addresses = await self._rules.resolve(self._host, self._port)
        try:
            stream = await dial(self._host, addresses, self._port)
        except CellwrightError:
            raise PROXY_FAILED(f"The upstream proxy {self._proxy.server} cannot be reached.") from None
        if not (plain_http and self.forwards_http):
            try:
                await self._open_tunnel(stream, host, port)
            except BaseException:
                stream.writer.transport.abort()
                raise
        return stream

    async def _open_tunnel(self, stream: Stream, host: str, port: int) -> None:
        try:
            await (http_tunnel if self.forwards_http else socks_tunnel)(*stream, self._proxy, host, port)
        except LoginError:
            raise self.login_refused() from None
        except (HandshakeError, OSError, EOFError) as error:
            why = str(error)[:200] if isinstance(error, HandshakeError) else "it hung up"
            raise PROXY_FAILED(f"The upstream proxy did not connect to {host}:{port}: {why}.") from None
