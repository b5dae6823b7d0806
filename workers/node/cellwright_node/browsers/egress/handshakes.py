"""Asks an upstream proxy for a tunnel. A login is sent in UTF-8, as curl and browsers send it.

The python-socks library takes only ASCII logins, which is why these two short exchanges are written out here.
"""

import asyncio
import base64
from contextlib import suppress
from ipaddress import ip_address

import h11

from cellwright_wire.sessions import Proxy

_NO_LOGIN, _PASSWORD = 0, 2
_IPV4, _NAME, _IPV6 = 1, 3, 4
_SOCKS_FAILURES = {
    2: "its rules do not allow it",
    3: "the network is unreachable",
    4: "the host is unreachable",
    5: "the connection was refused",
    6: "it timed out",
}


class HandshakeError(Exception):
    """The proxy made no tunnel."""


class LoginError(HandshakeError):
    """The proxy wants a login, or another one."""


def http_login(proxy: Proxy) -> list[tuple[bytes, bytes]]:
    if proxy.username is None:
        return []
    return [(b"Proxy-Authorization", b"Basic " + base64.b64encode(f"{proxy.username}:{proxy.password or ''}".encode()))]


async def http_tunnel(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, proxy: Proxy, host: str, port: int
) -> None:
    authority = (f"[{host}]:{port}" if ":" in host else f"{host}:{port}").encode()
    http = h11.Connection(h11.CLIENT)
    request = h11.Request(method=b"CONNECT", target=authority, headers=[(b"Host", authority), *http_login(proxy)])
    writer.write(http.send(request) or b"")
    try:
        # By the line, so that whatever follows the head stays in the stream.
        while not isinstance(reply := http.next_event(), h11.Response):
            if reply is h11.NEED_DATA:
                http.receive_data(await reader.readuntil(b"\n"))
    except (h11.ProtocolError, asyncio.LimitOverrunError):
        raise HandshakeError("it does not speak HTTP") from None
    if reply.status_code == 407:
        raise LoginError
    if not 200 <= reply.status_code < 300:
        raise HandshakeError(f"{reply.status_code} {reply.reason.decode(errors='replace')}")


async def socks_tunnel(
    reader: asyncio.StreamReader, writer: asyncio.StreamWriter, proxy: Proxy, host: str, port: int
) -> None:
    """RFC 1928, and RFC 1929 for the login."""
    methods = [_NO_LOGIN] if proxy.username is None else [_NO_LOGIN, _PASSWORD]
    writer.write(bytes([5, len(methods), *methods]))
    version, method = await reader.readexactly(2)
    if version != 5:
        raise HandshakeError("it does not speak SOCKS5")
    if method not in methods:
        raise LoginError
    if method == _PASSWORD:
        writer.write(b"\x01" + _counted(proxy.username or "") + _counted(proxy.password or ""))
        if (await reader.readexactly(2))[1] != 0:
            raise LoginError

    writer.write(b"\x05\x01\x00" + _destination(host) + port.to_bytes(2))
    if status := (await reader.readexactly(2))[1]:
        raise HandshakeError(_SOCKS_FAILURES.get(status, f"SOCKS error {status}"))
    kind = (await reader.readexactly(2))[1]
    length = {_IPV4: 4, _IPV6: 16}.get(kind) or (await reader.readexactly(1))[0]
    await reader.readexactly(length + 2)  # The address and port that the proxy dialled from.


def _destination(host: str) -> bytes:
    with suppress(ValueError):
        address = ip_address(host)
        return bytes([_IPV4 if address.version == 4 else _IPV6]) + address.packed
    return bytes([_NAME]) + _counted(host)


def _counted(text: str) -> bytes:
    if len(encoded := text.encode()) > 255:
        raise HandshakeError("SOCKS5 takes at most 255 bytes of UTF-8 for a user name, a password or a host")
    return bytes([len(encoded)]) + encoded
