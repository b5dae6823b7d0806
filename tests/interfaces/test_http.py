"""What holds for every request and reply: caching, deadlines, the visitor's address and the OpenAPI document."""

import asyncio
import socket
import time
from contextlib import closing
from types import SimpleNamespace
from unittest import mock

import httpx
import pytest
from aiohttp import web
from litestar.datastructures import State
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from openapi_spec_validator import OpenAPIV31SpecValidator

from cellwright_api.app import create_app
from cellwright_core.domains.accounts.throttle import visitor_at
from cellwright_plumbing import transport
from tests.harness.cluster import answers, start_nginx
from tests.harness.ports import free_ports
from tests.harness.stack import Stack
from tests.harness.waiting import eventually

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
MCP_HEADERS = {"Accept": "application/json, text/event-stream"}


@pytest.fixture(scope="module")
def impatient(tmp_path_factory):
    env = {"CELLWRIGHT_BODY_TIMEOUT_S": "2", "CELLWRIGHT_CLIENT_ADDRESS_HEADER": "X-Real-IP"}
    with closing(Stack(tmp_path_factory.mktemp("impatient"), env=env)) as stack:
        yield stack


def test_the_openapi_document_is_valid(api):
    assert [error.message for error in OpenAPIV31SpecValidator(api.get("/openapi.json").json()).iter_errors()] == []


def test_no_reply_may_be_cached(stack, api):
    session = api.post("/v1/sessions", json={"tier": "shared"}).json()["id"]
    api.post(f"/v1/sessions/{session}/files", files={"file": ("statement.pdf", b"%PDF")}).raise_for_status()
    statement = f"/compat/steel/v1/sessions/{session}/files/statement.pdf"
    with api.stream("GET", f"/v1/sessions/{session}/events", headers={"Accept": "text/event-stream"}) as events:
        replies = [
            (200, events),
            (200, api.get(statement)),
            (401, stack.http("").get(statement)),
            (404, api.get("/nothing.png")),
            (404, api.get("/static/nothing.js")),
            (405, api.put("/v1/sessions")),
            (413, api.post("/v1/billing/stripe-events", content=b" " * (2**20 + 1))),
            (200, api.post("/mcp", json=LIST_TOOLS, headers=MCP_HEADERS)),
            (405, api.get("/mcp")),
            (302, api.get("/")),
            (200, api.get("/openapi.json")),
            (200, api.get("/healthz")),
        ]
    for status, reply in replies:
        assert (reply.status_code, reply.headers.get_list("cache-control")) == (status, ["no-store"]), reply.url
    assert api.get("/console/").headers.get_list("cache-control") == ["no-cache"]


def test_a_reply_that_leaves_the_body_unread_ends_the_connection(api):
    too_large = api.post("/v1/billing/stripe-events", content=b" " * (2**20 + 1))
    replies = [
        too_large,
        api.put("/v1/sessions", json={}),
        api.post("/v1/sessions", json={"no": 1}),
        api.get("/nothing"),
    ]
    assert [reply.headers.get("connection") for reply in replies] == ["close", "close", None, None]


@pytest.fixture
async def in_process(stack, plane):
    with mock.patch("cellwright_api.app.configure_logs"):
        app = create_app()
    app.state = State({"plane": plane, "settings": SimpleNamespace()})
    headers = {"Authorization": f"Bearer {stack.api_key}", **MCP_HEADERS}
    async with httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://test", headers=headers) as http:
        yield http


async def test_a_500_may_not_be_cached(in_process):
    with mock.patch("cellwright_api.routes.accounts.billing.billing_settings", side_effect=RuntimeError):
        reply = await in_process.get("/v1/billing/plans")
    assert (reply.status_code, reply.headers["cache-control"]) == (500, "no-store")


async def test_mcp_answers_when_its_manager_fails_and_starts_it_again(in_process):
    async with asyncio.timeout(20):
        with mock.patch.object(StreamableHTTPSessionManager, "run", side_effect=RuntimeError):
            replies = await asyncio.gather(*(in_process.post("/mcp", json=LIST_TOOLS) for _ in range(3)))
        assert [reply.json()["code"] for reply in replies] == ["unavailable"] * 3
        assert (await in_process.post("/mcp", json=LIST_TOOLS)).json()["result"]["tools"]


def half_send(stack, path, content_type, body):
    connection = socket.create_connection(("127.0.0.1", stack.port), timeout=15)
    headers = f"Authorization: Bearer {stack.api_key}\r\nContent-Type: {content_type}\r\nContent-Length: 100000"
    connection.sendall(
        f"POST {path} HTTP/1.1\r\nHost: x\r\nAccept: {MCP_HEADERS['Accept']}\r\n{headers}\r\n\r\n{body}".encode()
    )
    return connection


def until_closed(connection):
    with connection, connection.makefile("rb") as stream:
        return stream.read()


def test_a_half_sent_body_is_refused_and_its_connection_closed(impatient):
    http = impatient.http()
    files = f"/v1/sessions/{http.post('/v1/sessions', json={'tier': 'shared'}).json()['id']}/files"
    part = '--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\nhalf'
    stalled = [
        half_send(impatient, path, "application/json", "{") for path in ("/v1/sessions", "/v1/auth/signin", "/mcp")
    ]
    stalled.append(half_send(impatient, files, "multipart/form-data; boundary=b", part))
    for head, _, body in (until_closed(connection).partition(b"\r\n\r\n") for connection in stalled):
        assert (head.split()[1], b"no-store" in head, b'"request_timeout"' in body) == (b"408", True, True)
    assert until_closed(half_send(impatient, "/nowhere", "application/json", "{")).split()[1] == b"404"
    assert http.get(files).json()["data"] == []
    assert "Traceback" not in impatient.log.read_text()


def test_a_trickle_is_refused(impatient):
    with half_send(impatient, "/v1/auth/signin", "application/json", "{") as connection:
        connection.settimeout(0.2)
        for _ in range(50):
            try:
                assert b" 408 " in connection.recv(100)
                return
            except TimeoutError:
                connection.sendall(b" ")
    pytest.fail("five bytes a second kept the request open")


@pytest.mark.parametrize("seconds", [3, pytest.param(130, marks=[pytest.mark.slow, pytest.mark.timeout(200)])])
def test_a_slow_but_steady_upload_arrives(impatient, seconds):
    def form():
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
        for _ in range(seconds * 5):
            time.sleep(0.2)  # The line's speed.
            yield bytes(1000)
        yield b"\r\n--b--\r\n"

    http = impatient.http()
    session = http.post("/v1/sessions", json={"tier": "shared"}).json()["id"]
    headers = {"Content-Type": "multipart/form-data; boundary=b"}
    assert http.post(f"/v1/sessions/{session}/files", content=form(), headers=headers).json()["size"] == seconds * 5000


@pytest.mark.slow
def test_a_half_sent_head_is_closed(stack):
    with socket.create_connection(("127.0.0.1", stack.port), timeout=45) as connection:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: x")
        assert b" 200 " not in until_closed(connection)


@pytest.mark.parametrize(
    ("sent", "answer"),
    [
        (b"", b""),
        (b"POST / HTTP/1.1\r\nHost", b""),
        (b"POST / HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer b\r\nContent-Length: 9\r\n\r\nhalf", b"HTTP/1.1 408"),
    ],
)
async def test_the_node_and_the_key_service_give_up_on_a_half_sent_request(monkeypatch, caplog, sent, answer):
    async def echo(request):
        return web.Response(body=await request.read())

    monkeypatch.setattr(transport, "_SILENCE_S", 0.2)
    app, port = web.Application(middlewares=[transport.guard("b")]), free_ports()
    app.router.add_post("/", echo)
    async with transport.listening(app, f"http://127.0.0.1:{port}"), asyncio.timeout(5):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(sent)
        assert (await reader.read())[:12] == answer
        writer.close()
    assert [record for record in caplog.records if record.exc_info] == []


def test_behind_the_compose_balancer_a_visitor_is_who_the_tls_proxy_says(impatient, tmp_path):
    port = free_ports()

    def guess(visitor, claimed):
        headers = {"X-Forwarded-For": f"{claimed}, {visitor}", "X-Real-IP": claimed}
        login = {"email": "ada@example.com", "password": "wrong"}
        return httpx.post(f"http://127.0.0.1:{port}/v1/auth/signin", json=login, headers=headers).status_code

    with closing(start_nginx(tmp_path, port, [impatient.port] * 2)):
        eventually(lambda: answers(f"http://127.0.0.1:{port}/healthz"))
        assert [guess("192.168.0.7", f"192.0.2.{number}") for number in range(11)] == [401] * 10 + [429]
        assert guess("2001:db8::1", "192.168.0.7") == 401


def test_the_compose_balancers_own_errors_may_not_be_cached(tmp_path):
    port, nobody = free_ports(), free_ports()
    with closing(start_nginx(tmp_path, port, [nobody] * 2)):
        eventually((tmp_path / "nginx.pid").exists)
        reply = httpx.get(f"http://127.0.0.1:{port}/a.pdf")
    assert (reply.status_code, reply.headers["cache-control"]) == (502, "no-store")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("192.0.2.1", "192.0.2.2", False),
        ("192.0.2.1", "192.0.2.1:50123", True),
        ("192.0.2.1", "::ffff:192.0.2.1", True),
        ("2001:db8::1", "[2001:DB8::ffff:2]:443", True),
        ("2001:db8::1", "2001:db8:0:1::1", False),
    ],
)
def test_what_counts_as_one_visitor(one, other, same):
    assert (visitor_at(one) == visitor_at(other)) == same


@pytest.mark.parametrize("field", ["device", "plane", "caller"])
def test_a_bad_field_with_the_name_of_a_dependency_is_the_callers_fault(api, field):
    reply = api.post("/v1/scrape", json={"url": "http://localhost", field: "nonsense"})
    assert (reply.status_code, field in reply.json()["detail"]) == (400, True)
