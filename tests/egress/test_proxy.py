"""The proxy by itself, between a client and servers that each test starts on loopback."""

import asyncio
import base64
import re
import socket
from contextlib import asynccontextmanager
from urllib.parse import quote

import aiohttp
import pytest
from aiohttp import web

from cellwright_node.browsers.egress.proxy import EgressProxy
from cellwright_node.browsers.egress.rules import EgressRules
from cellwright_plumbing.addresses import AddressRules
from cellwright_wire.errors import CellwrightError
from cellwright_wire.policy import Policy
from cellwright_wire.sessions import Proxy


@asynccontextmanager
async def lane(policy=None, upstream=None, allow=("localhost",), *, assigned=True):
    listener = socket.create_server(("127.0.0.1", 0))
    address = listener.getsockname()
    proxy = await EgressProxy.listen(listener)
    gate = EgressRules(AddressRules(allow, ()), policy or Policy(), upstream)
    if assigned:
        proxy.open(gate)
    try:
        async with aiohttp.ClientSession(proxy=f"http://127.0.0.1:{address[1]}") as http:
            yield http, gate, address
    finally:
        proxy.close()


@asynccontextmanager
async def raw_server(handler):
    async def serve(reader, writer):
        try:
            await handler(reader, writer)
        finally:
            writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1]


async def through_tunnel(address, port, path):
    reader, writer = await asyncio.open_connection(*address)
    writer.write(f"CONNECT 127.0.0.1:{port} HTTP/1.1\r\nHost: x\r\n\r\n".encode())
    if b" 200 " in await reader.readuntil(b"\r\n\r\n"):
        writer.write(f"GET {path} HTTP/1.0\r\n\r\n".encode())
    try:
        return await reader.read()
    finally:
        writer.close()


async def test_a_browser_without_a_session_has_no_way_out(site):
    async with lane(assigned=False) as (http, _, _):
        with pytest.raises(aiohttp.ClientError):
            await http.get(site.page(""))
    assert site.requests == []


async def test_bodies_and_repeated_headers_pass_whole(site):
    async def echo(request):
        reply = web.StreamResponse(headers=[("Set-Cookie", "a=1"), ("Set-Cookie", "b=2")])
        await reply.prepare(request)
        await reply.write(await request.read())
        return reply

    body = bytes(range(256)) * 3000
    async with lane() as (http, gate, _):
        for _ in range(2):
            async with http.post(site.route(echo) + "?q=%2F", data=body) as reply:
                assert await reply.read() == body
                assert reply.headers.getall("Set-Cookie") == ["a=1", "b=2"]
        assert 4 * len(body) < gate.used_bytes < 4.1 * len(body)


async def test_each_request_on_a_connection_is_checked_by_itself(site):
    site.page("ok", "/page")
    async with lane(Policy(block_domains=["localhost"])) as (_, _, address):
        reader, writer = await asyncio.open_connection(*address)
        for origin in (site.origin, site.other_origin):
            writer.write(f"GET {origin}/page HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        answers = await reader.read()
        writer.close()
    assert b"HTTP/1.1 200" in answers
    assert b"HTTP/1.1 403" in answers
    assert [seen.host for seen in site.requests] == [f"127.0.0.1:{site.port}"]


async def test_a_body_that_ends_with_its_connection():
    async def old_server(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\n\r\nall of it")

    async with raw_server(old_server) as port, lane() as (http, _, _), http.get(f"http://127.0.0.1:{port}") as reply:
        assert await reply.text() == "all of it"


async def test_a_site_that_never_answers_is_let_go_with_the_browser():
    hung_up = asyncio.Event()

    async def mute(reader, _writer):
        await reader.read()
        hung_up.set()

    async with raw_server(mute) as port, lane() as (http, _, _):
        with pytest.raises(TimeoutError):
            await http.get(f"http://127.0.0.1:{port}", timeout=aiohttp.ClientTimeout(0.2))
        await asyncio.wait_for(hung_up.wait(), 10)


async def pipe(reader, writer, host, port, first=b""):
    remote_reader, remote_writer = await asyncio.open_connection(host, port)
    remote_writer.write(first)

    async def copy(source, sink):
        while data := await source.read(65536):
            sink.write(data)
        sink.close()

    await asyncio.gather(copy(reader, remote_writer), copy(remote_reader, writer))


async def http_upstream(reader, writer):
    head = await reader.readuntil(b"\r\n\r\n")
    method, target, _ = head.decode().split(" ", 2)
    if base64.b64encode(b"ada:p@ss") not in head:
        writer.write(b"HTTP/1.1 407 Login\r\nContent-Length: 0\r\n\r\n")
        return
    host, port = target.removeprefix("http://").partition("/")[0].split(":")
    if method == "CONNECT":
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
    await pipe(reader, writer, host, port, b"" if method == "CONNECT" else head)


async def socks_upstream(reader, writer):
    await reader.read(257)
    writer.write(b"\x05\x02")
    if await reader.read(513) != b"\x01\x03ada\x04p@ss":
        writer.write(b"\x01\x01")
        return
    writer.write(b"\x01\x00")
    request = await reader.readexactly(10)
    writer.write(b"\x05\x00\x00\x01" + bytes(6))
    await pipe(reader, writer, socket.inet_ntoa(request[4:8]), int.from_bytes(request[8:]))


@pytest.mark.parametrize(("scheme", "server"), [("http", http_upstream), ("socks5", socks_upstream)])
async def test_an_upstream_proxy_with_a_password(site, scheme, server):
    url = site.page("through", "/page")
    async with raw_server(server) as port:
        right, wrong = (Proxy(server=f"{scheme}://ada:{secret}@127.0.0.1:{port}") for secret in ("p%40ss", "no"))
        async with lane(upstream=right) as (http, _, address), http.get(url) as reply:
            assert "through" in await reply.text()
            assert b"through" in await through_tunnel(address, site.port, "/page")
        async with lane(upstream=wrong) as (http, gate, address), http.get(url):
            await through_tunnel(address, site.port, "/page")
            assert [refusal.error.code for refusal in gate.refusals] == ["proxy_auth_failed"] * 2
        async with lane(upstream=right, allow=[f"127.0.0.1:{site.port}"]) as (http, gate, _), http.get(url):
            assert gate.refusals[0].error.code == "blocked", "the upstream must itself be public or allowed"
    assert len(site.requests) == 2


@pytest.mark.parametrize("scheme", ["http", "socks5"])
@pytest.mark.parametrize(("user", "password"), [("ada", "café"), ("zoë", "пароль:密码 €"), ("token", "")])
async def test_a_login_is_sent_as_curl_sends_it(site, scheme, user, password):
    url, logins = site.page("through", "/page"), []

    async def upstream(reader, writer):
        if scheme == "http":
            logins.append(base64.b64decode(re.search(rb"Basic (\S+)", await reader.readuntil(b"\r\n\r\n"))[1]))
            for piece in (b"HTTP/1.1 200 OK\r\n", b"Via: test\r\n", b"\r\n"):
                writer.write(piece)
                await asyncio.sleep(0)
        else:
            await reader.read(257)
            writer.write(b"\x05\x02")
            await reader.readexactly(1)
            logins.append(b":".join([await reader.readexactly((await reader.readexactly(1))[0]) for _ in range(2)]))
            writer.write(b"\x01\x00")
            await reader.readexactly(10)
            writer.write(b"\x05\x00\x00\x03\x05proxy\x00\x00")
        await pipe(reader, writer, "127.0.0.1", site.port)

    async with raw_server(upstream) as port:
        server = f"{scheme}://{quote(user)}:{quote(password)}@127.0.0.1:{port}"
        curl = await asyncio.create_subprocess_exec("curl", "-so/dev/null", "--noproxy", "", "-px", server, url)
        assert await curl.wait() == 0
        async with lane(upstream=Proxy(server=server)) as (_, _, address):
            assert (await through_tunnel(address, site.port, "/page")).endswith(b"through")
    assert logins == [f"{user}:{password}".encode()] * 2


@pytest.mark.parametrize(
    ("scheme", "answer", "why"),
    [
        ("socks5", b"HTTP/1.1 400 Bad\r\n\r\n", "does not speak SOCKS5"),
        ("socks5", b"\x05\x00\x05\x05", "connection was refused"),
        ("socks5", b"\x05\xff", "proxy_auth_failed"),
        ("http", b"SSH-2.0\r\n\r\n", "does not speak HTTP"),
        ("http", b"HTTP/1.1 403 Not there\r\n\r\n", "403 Not there"),
        ("http", b"HTTP/1.1 2", "hung up"),
    ],
)
async def test_an_upstream_that_makes_no_tunnel_says_why(site, scheme, answer, why):
    async def upstream(reader, writer):
        await reader.read(1000)
        writer.write(answer)
        writer.write_eof()
        await reader.read()

    async with (
        raw_server(upstream) as port,
        lane(upstream=Proxy(server=f"{scheme}://127.0.0.1:{port}")) as (_, gate, at),
    ):
        await through_tunnel(at, site.port, "/page")
        assert why in str(gate.refusals[0].error)


def test_trackers_are_blocked_but_not_the_sites_of_their_owners():
    gate = EgressRules(AddressRules([], ()), Policy(block_trackers=True))
    for tracker in ("www.google-analytics.com", "www.googletagmanager.com", "static.hotjar.com"):
        with pytest.raises(CellwrightError, match="is a tracker"):
            gate.check_policy(tracker)
    for site in ("www.google.com", "login.microsoft.com", "login.salesforce.com", "www.linkedin.com", "acme.okta.com"):
        gate.check_policy(site)
