"""Serves one connection from a browser to its proxy: plain HTTP, CONNECT tunnels and upgrades."""

import asyncio
from contextlib import suppress
from urllib.parse import urlsplit

import h11

from cellwright_node.browsers.egress.dial import CONNECTION_FAILED, Stream
from cellwright_node.browsers.egress.rules import EgressRules
from cellwright_wire.errors import CellwrightError

_CHUNK = 2**16
_MAX_HEAD_BYTES = 2**19
_HOP_BY_HOP = {b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"proxy-authenticate"}


class _Peer:
    """One side's HTTP state. Traffic counts against the cap on the remote side alone, so it counts once."""

    def __init__(
        self, stream: Stream, role: type[h11.CLIENT] | type[h11.SERVER], meter: EgressRules | None = None
    ) -> None:
        self.stream = stream
        self.http = h11.Connection(role, max_incomplete_event_size=_MAX_HEAD_BYTES)
        self._meter = meter

    async def read(self) -> bytes:
        data = await self.stream.reader.read(_CHUNK)
        if self._meter:
            self._meter.spend(len(data))
        return data

    async def write(self, data: bytes) -> None:
        if self._meter:
            self._meter.spend(len(data))
        if self.stream.writer.is_closing():
            raise ConnectionResetError
        self.stream.writer.write(data)
        await self.stream.writer.drain()

    async def receive(self) -> object:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.read())
        return event

    async def send(self, event: h11.Event) -> None:
        if data := self.http.send(event):
            await self.write(data)

    def next_cycle(self) -> bool:
        """Whether the connection can take another request."""
        if reusable := self.http.our_state is h11.DONE and self.http.their_state is h11.DONE:
            self.http.start_next_cycle()
        return reusable


class ProxyConnection:
    """One connection from the browser. Chromium reuses it for any host, so each request is checked by itself."""

    def __init__(self, egress: EgressRules, browser: Stream) -> None:
        self._egress = egress
        self._browser = _Peer(browser, h11.SERVER)
        self._remote: _Peer | None = None
        self._target = ("", 0)

    async def run(self) -> None:
        with suppress(OSError, h11.ProtocolError, ValueError):
            try:
                while isinstance(request := await self._browser.receive(), h11.Request):
                    await (self._tunnel(request) if request.method == b"CONNECT" else self._forward(request))
                    if not self._browser.next_cycle():
                        return
            except CellwrightError as error:
                self._egress.note(*self._target, error)
                if self._browser.http.our_state is h11.SEND_RESPONSE:
                    await self._refuse(error)

    def close(self) -> None:
        self._browser.stream.writer.close()
        self._drop_remote()

    async def _tunnel(self, request: h11.Request) -> None:
        authority = urlsplit(f"//{request.target.decode()}")
        remote = await self._connect((authority.hostname or "", authority.port or 443), plain_http=False)
        await self._browser.receive()
        await self._browser.send(h11.Response(status_code=200, headers=[]))
        await self._splice(remote)

    async def _forward(self, request: h11.Request) -> None:
        if request.target.startswith(b"/") and (host := self._egress.direct_host):
            whole = f"http://{host}".encode() + request.target
            request = h11.Request(method=request.method, target=whole, headers=request.headers)
        url = urlsplit(request.target.decode())
        if url.scheme != "http":
            raise ValueError("not a proxy request")
        target = (url.hostname or "", url.port or 80)
        reused = self._remote if target == self._target and self._remote else None
        if reused and reused.stream.reader.at_eof():
            reused = None
        remote = reused or await self._connect(target, plain_http=True)
        try:
            await self._send_request(remote, request, url.netloc)
            response = await self._receive_head(remote)
        except (OSError, h11.ProtocolError):
            if reused:  # Chromium tries again when a connection that it reused is closed on it.
                raise
            raise CONNECTION_FAILED(f"{target[0]}:{target[1]} did not give a valid HTTP answer.") from None

        if isinstance(response, h11.InformationalResponse):
            await self._browser.send(response)
            await self._splice(remote)
            return
        if response.status_code == 407 and self._egress.upstream:
            raise self._egress.upstream.login_refused()
        headers = _end_to_end(response)
        await self._browser.send(
            h11.Response(status_code=response.status_code, reason=response.reason, headers=headers)
        )
        await _copy_body(remote, self._browser)
        if not remote.next_cycle():
            self._drop_remote()

    async def _send_request(self, remote: _Peer, request: h11.Request, authority: str) -> None:
        # The Host header is ours, so that it cannot name a site other than the one that was checked.
        headers = [(b"Host", authority.rpartition("@")[2].encode())]
        headers += [header for header in _end_to_end(request) if header[0].lower() != b"host"]
        if any(name == b"upgrade" for name, _ in request.headers):
            headers.append((b"Connection", b"Upgrade"))
        upstream = self._egress.upstream
        if upstream and upstream.forwards_http:
            target, headers = request.target, headers + upstream.headers
        else:
            target = b"/" + request.target[len("http://") + len(authority) :].removeprefix(b"/")
        await remote.send(h11.Request(method=request.method, target=target, headers=headers))
        await _copy_body(self._browser, remote)

    async def _receive_head(self, remote: _Peer) -> h11.Response | h11.InformationalResponse:
        """The final response, or the one that accepts an upgrade."""
        while True:
            head = await remote.receive()
            if not isinstance(head, h11.Response | h11.InformationalResponse):
                raise ConnectionResetError
            if head.status_code == 101 or head.status_code >= 200:
                return head

    async def _connect(self, target: tuple[str, int], *, plain_http: bool) -> _Peer:
        self._drop_remote()
        self._target = target
        if open_own := self._egress.own_hosts.get(target[0]):
            self._remote = _Peer(await open_own(), h11.CLIENT)
        else:
            self._remote = _Peer(await self._egress.connect(*target, plain_http=plain_http), h11.CLIENT, self._egress)
        return self._remote

    async def _splice(self, remote: _Peer) -> None:
        """Copies both ways until either side closes."""
        copies = [asyncio.create_task(_copy(*ends)) for ends in ((self._browser, remote), (remote, self._browser))]
        try:
            done, _ = await asyncio.wait(copies, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for copy in copies:
                copy.cancel()
        await asyncio.gather(*done)

    async def _refuse(self, error: CellwrightError) -> None:
        body = f"Cellwright: {error}\n".encode()
        headers = [
            ("Content-Type", "text/plain; charset=utf-8"),
            ("Content-Length", str(len(body))),
            ("X-Content-Type-Options", "nosniff"),
            ("Cache-Control", "no-store"),
            ("Connection", "close"),
        ]
        await self._browser.send(h11.Response(status_code=403 if error.status == 403 else 502, headers=headers))
        await self._browser.send(h11.Data(data=body))

    def _drop_remote(self) -> None:
        if self._remote:
            self._remote.stream.writer.transport.abort()
            self._remote = None


def _end_to_end(message: h11.Request | h11.Response) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in message.headers.raw_items() if name.lower() not in _HOP_BY_HOP]


async def _copy_body(source: _Peer, sink: _Peer) -> None:
    while isinstance(event := await source.receive(), h11.Data):
        await sink.send(event)
    await sink.send(h11.EndOfMessage())


async def _copy(source: _Peer, sink: _Peer) -> None:
    if early := source.http.trailing_data[0]:
        await sink.write(early)
    while data := await source.read():
        await sink.write(data)
