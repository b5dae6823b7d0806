"""What a page can reach. `site` is allowed, and `secret` is a server beside it that is not."""

import json
from contextlib import closing

import pytest
from aiohttp import web

from tests.harness.site import Site
from tests.harness.stack import Stack

EVERY_WAY = """async url => {
  const loads = (tag, property) => new Promise(done => {
    const element = Object.assign(document.createElement(tag), {[property]: url, onload: done, onerror: done});
    document.body.append(element);
  });
  const socket = `new Promise(done => {
    const s = new WebSocket("${url.replace("http", "ws")}"); s.onopen = s.onerror = () => done() })`;
  const source = `${socket}.then(() => fetch("${url}")).finally(() => postMessage(1))`;
  const worker = new Worker(URL.createObjectURL(new Blob([source])));
  navigator.sendBeacon(url);
  await Promise.allSettled([
    fetch(url, {mode: "no-cors"}), eval(socket), loads("img", "src"), loads("script", "src"), loads("iframe", "src"),
    new Promise(done => worker.onmessage = done),
  ]);
}"""


@pytest.fixture(scope="module")
def site():
    with closing(Site()) as server:
        yield server


@pytest.fixture
def secret():
    with closing(Site()) as server:
        yield server


@pytest.fixture(scope="module", params=["process", "docker"])
def narrow(request, tmp_path_factory, site):
    if request.param == "docker":
        request.getfixturevalue("cell_image")
    folder = tmp_path_factory.mktemp("narrow")
    with closing(Stack(folder, runtime=request.param, allow=[f"127.0.0.1:{site.port}"])) as stack:
        yield stack


@pytest.mark.parametrize("tier", ["isolated", "shared"])
def test_a_loopback_server_that_was_not_allowed_hears_nothing(narrow, site, secret, tier):
    url = secret.page("secret")
    with narrow.sdk().sessions.create(site.page("<body>"), tier=tier) as session:
        for spelling in (url, url.replace("127.0.0.1", "localhost"), url.replace("127.0.0.1", "2130706433")):
            session.evaluate(f"({EVERY_WAY})({json.dumps(spelling)})")
        for target in (url, site.redirect(url)):
            failure = session.act([{"type": "navigate", "url": target}]).failure
            assert failure.code == "blocked"
            assert "--allow-egress localhost" in failure.message
    assert secret.requests == []


def test_the_same_ways_do_reach_an_allowed_server(client, site, secret):
    async def socket(request):
        connection = web.WebSocketResponse()
        if not connection.can_prepare(request):
            return web.Response(text="")
        await connection.prepare(request)
        await connection.receive()
        return connection

    with client.sessions.create(site.page("<body>")) as session:
        session.evaluate(f"({EVERY_WAY})({json.dumps(secret.route(socket))})")
    assert {seen.headers.get("Sec-Fetch-Dest") for seen in secret.requests} >= {"image", "script", "iframe", "empty"}
    assert sum(seen.headers.get("Upgrade") == "websocket" for seen in secret.requests) == 2


def test_a_page_cannot_reach_a_replica(stack, client):
    with client.sessions.create() as session:
        failure = session.act([{"type": "navigate", "url": f"http://localhost:{stack.port + 1}/healthz"}]).failure
    assert "belongs to Cellwright itself" in failure.message


def test_domain_lists_hold_for_redirects_and_service_workers(client, site, secret):
    outside = secret.page("", other=True)

    async def worker(_request):
        source = f"""oninstall = event => event.waitUntil(new Promise(done => {{
          const socket = new WebSocket("{outside.replace("http", "ws")}"); socket.onopen = socket.onerror = done }}))"""
        return web.Response(text=source, content_type="text/javascript")

    with client.sessions.create(site.page(""), policy={"allow_domains": ["127.0.0.1"]}) as session:
        script = site.route(worker)
        session.evaluate(
            f"navigator.serviceWorker.register('{script}').then(() => navigator.serviceWorker.ready).then(() => 1)"
        )
        failure = session.act([{"type": "navigate", "url": site.redirect(outside)}]).failure
        assert (failure.code, failure.message) == ("blocked", "localhost is not in this session's allow_domains.")
    assert secret.requests == []


def test_max_bytes_cuts_a_transfer(client, site):
    large = site.page("x" * 3_000_000)
    with client.sessions.create(site.page(""), policy={"max_bytes": 1_000_000}) as session:
        assert session.evaluate(f"fetch('{large}').then(r => r.text()).then(() => 'whole', () => 'cut')") == "cut"
        assert "max_bytes" in session.act([{"type": "navigate", "url": site.page("")}]).failure.message
    assert session.info.egress_bytes == 1_000_000


def test_opening_localhost_does_not_open_our_database(docker_stack, postgres):
    with docker_stack.sdk().sessions.create() as session:
        failure = session.act([{"type": "navigate", "url": f"localhost:{postgres.port}"}]).failure
    assert "belongs to Cellwright itself" in failure.message
