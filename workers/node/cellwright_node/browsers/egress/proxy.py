"""The HTTP proxy of one context of a browser. It knows the session by its socket, and refuses all while it has none."""

import asyncio
import socket
from typing import Self

from cellwright_node.browsers.egress.connection import ProxyConnection
from cellwright_node.browsers.egress.dial import Stream
from cellwright_node.browsers.egress.rules import EgressRules

_MAX_CONNECTIONS = 512
_LAST_BYTES_S = 2


class EgressProxy:
    _server: asyncio.Server

    def __init__(self) -> None:
        self._egress: EgressRules | None = None
        self._serving: set[asyncio.Task[None]] = set()

    @classmethod
    async def listen(cls, listener: socket.socket) -> Self:
        proxy, loop = cls(), asyncio.get_running_loop()
        create = loop.create_unix_server if listener.family == socket.AF_UNIX else loop.create_server
        proxy._server = await create(proxy._protocol, sock=listener, backlog=256)
        return proxy

    def open(self, egress: EgressRules) -> None:
        self._egress = egress

    def shut(self) -> None:
        """Cuts every connection, and refuses new ones."""
        self._egress = None
        for task in self._serving:
            task.cancel()

    def close(self) -> None:
        self.shut()
        self._server.close()

    def _protocol(self) -> asyncio.StreamReaderProtocol:
        reader = _BrowserReader()
        return asyncio.StreamReaderProtocol(reader, lambda _, writer: self._accept(reader, writer))

    def _accept(self, reader: "_BrowserReader", writer: asyncio.StreamWriter) -> None:
        if self._egress is None or len(self._serving) >= _MAX_CONNECTIONS:
            writer.transport.abort()
            return
        connection = ProxyConnection(self._egress, Stream(reader, writer))
        task = reader.serving = asyncio.create_task(connection.run())
        self._serving.add(task)
        task.add_done_callback(self._serving.discard)
        task.add_done_callback(lambda _: connection.close())


class _BrowserReader(asyncio.StreamReader):
    """Ends the connection when the browser hangs up, or a site that never answers would hold it for ever."""

    serving: asyncio.Task[None] | None = None

    def feed_eof(self) -> None:
        super().feed_eof()
        if self.serving and not self.serving.done():
            asyncio.get_running_loop().call_later(_LAST_BYTES_S, self.serving.cancel)
