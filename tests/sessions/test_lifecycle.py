import asyncio
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import aiohttp
import httpx
import pytest

from cellwright import AsyncCellwright, CellwrightError, SessionClosedError
from tests.harness.cdp import RawCdp
from tests.harness.processes import browser_id_of, browser_of, processes_naming
from tests.harness.waiting import eventually


def end_reason(session):
    return eventually(lambda: session.refresh().status == "closed") and session.info.end_reason


def test_a_session_made_on_one_replica_is_driven_and_closed_on_the_other(stack, workspace, client, site):
    made = client.sessions.create(url=site.page("<title>First</title>"))
    session = stack.sdk(workspace.api_key, replica=1).sessions.get(made.id)
    assert session.cdp_url.startswith(stack.replicas[1].replace("http", "ws"))
    assert session.navigate(site.page("<title>Second</title>")).title == "Second"
    with session.playwright() as page:
        assert page.title() == "Second"

    closed = session.close()
    assert (closed.status, closed.end_reason, closed.cdp_url) == ("closed", "closed", None)
    assert made.close().ended_at == closed.ended_at
    with pytest.raises(SessionClosedError):
        made.evaluate("1")


async def test_the_async_client(stack, workspace, site):
    async with AsyncCellwright(stack.url, workspace.api_key) as client:
        async with await client.sessions.create(url=site.page("<title>Hello</title>")) as session:
            assert await session.evaluate("document.title") == "Hello"
        assert [found.info.status async for found in client.sessions.list()] == ["closed"]


def test_closing_leaves_nothing_behind(stack, client):
    session = client.sessions.create()
    browser_id = browser_id_of(stack, session.id)
    session.close()
    eventually(lambda: not (stack.data / "node" / "sessions" / session.id).exists())
    eventually(lambda: not (stack.data / "node" / "browsers" / browser_id).exists())
    eventually(lambda: not processes_naming(browser_id))
    assert not stack.redis.exists(f"cw:route:{session.id}")
    assert stack.sql("SELECT count(*) FROM session_usage WHERE session_id = :id", id=session.id) == [(1,)]


@pytest.mark.parametrize("tier", ["isolated", "shared"])
def test_sessions_share_no_state(client, site, tier):
    url = site.page("")
    with client.sessions.create(url, tier=tier) as first, client.sessions.create(url, tier=tier) as second:
        first.evaluate("document.cookie = 'a=1'; localStorage.a = 1")
        assert second.evaluate("[document.cookie, localStorage.length]") == ["", 0]


def test_a_pooled_browser_serves_one_workspace(stack, client):
    with (
        client.sessions.create(tier="shared") as first,
        client.sessions.create(tier="shared") as second,
        stack.sdk(stack.new_workspace().api_key).sessions.create(tier="shared") as foreign,
    ):
        assert browser_id_of(stack, first.id) == browser_id_of(stack, second.id) != browser_id_of(stack, foreign.id)
        assert first.cdp_url is None


def test_a_pooled_browser_makes_its_next_context_ahead(stack, client, site):
    url = site.page("")
    first = client.sessions.create(url, tier="shared")
    first.evaluate("document.cookie = 'a=1'; localStorage.a = 1")
    path = str(stack.sockets / "browsers" / browser_id_of(stack, first.id) / "cdp.sock")
    with httpx.Client(transport=httpx.HTTPTransport(uds=path)) as http:
        address = http.get("http://localhost/json/version").json()["webSocketDebuggerUrl"]
    with RawCdp(address, unix=True, path=path) as browser:

        def contexts():
            return set(browser.call("Target.getBrowserContexts")["browserContextIds"])

        used = contexts()
        first.close()
        [spare] = eventually(lambda: (now := contexts()).isdisjoint(used) and now)

    def is_given_the_spare():  # It is not offered until its page is ready, and then it is the next to go.
        with client.sessions.create(url, tier="shared", locale="fr-FR") as session:
            assert session.evaluate("[document.cookie, localStorage.length, navigator.language]") == ["", 0, "fr-FR"]
            return spare in (stack.data / "node" / "sessions" / session.id / "journal").read_text()

    eventually(is_given_the_spare)


def test_lists_page_and_filter(client, api):
    made = [client.sessions.create(tier="shared", metadata={"n": n, "team": f"é'\"{n % 2}"}) for n in range(3)]
    made[0].close()
    ids = [session.id for session in made]

    first = api.get("/v1/sessions", params={"limit": 2}).json()
    second = api.get("/v1/sessions", params={"limit": 2, "cursor": first["next_cursor"]}).json()
    assert [session["id"] for session in first["data"] + second["data"]] == ids[::-1]
    assert second["next_cursor"] is None
    assert [s.id for s in client.sessions.list(metadata={"team": "é'\"0"})] == [ids[2], ids[0]]
    assert [s.id for s in client.sessions.list(metadata={"team": "é'\"0", "n": 0})] == [ids[0]]
    assert [s.id for s in client.sessions.list(status="closed")] == [ids[0]]


def test_a_repeated_create_gives_one_session(stack, workspace, api, site):
    url = site.page("", "/once")

    def create(replica):
        http = stack.http(workspace.api_key, replica % 2)
        return http.post("/v1/sessions", json={"url": url}, headers={"Idempotency-Key": "k"}).json()["id"]

    with ThreadPoolExecutor(6) as pool:
        [session_id] = set(pool.map(create, range(6)))
    assert [session["id"] for session in api.get("/v1/sessions").json()["data"]] == [session_id]
    assert len(site.hits("/once")) == 1
    assert api.post("/v1/sessions", json={}, headers={"Idempotency-Key": "k"}).json()["code"] == "idempotency_conflict"


async def burst(stack, key, count):
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:

        async def create(n):
            url = f"{stack.replicas[n % len(stack.replicas)]}/v1/sessions"
            async with http.post(url, json={}, headers={"Authorization": f"Bearer {key}"}) as reply:
                return reply.status, (await reply.json()).get("code"), "Retry-After" in reply.headers

        return Counter(await asyncio.gather(*map(create, range(count))))


async def test_200_creates_against_a_workspace_limit_of_5(stack):
    workspace = stack.new_workspace(max_sessions=5)
    assert await burst(stack, workspace.api_key, 200) == {(201, None, False): 5, (429, "concurrency_limit", True): 195}
    sessions = stack.sdk(workspace.api_key, retry_s=0).sessions
    running = list(sessions.list())
    assert len(running) == 5
    running.pop().close()
    for session in [*running, sessions.create()]:
        session.close()


@pytest.mark.slow
async def test_200_creates_against_a_node_capacity_of_5(make_stack, postgres):
    stack = make_stack("--capacity", "5", replicas=2, env={"CELLWRIGHT_DATABASE_URL": postgres.new_database()})
    assert await burst(stack, stack.api_key, 200) == {(201, None, False): 5, (503, "no_capacity", True): 195}
    assert stack.sql("SELECT status, count(*) FROM sessions GROUP BY status") == [("running", 5)]


def test_an_idle_session_ends_but_one_with_a_cdp_client_does_not(client):
    idle, attached = (client.sessions.create(policy={"idle_timeout_s": seconds}) for seconds in (3, 2))
    with RawCdp(attached.cdp_url):
        assert end_reason(idle) == "idle_timeout"
        assert attached.refresh().status == "running"
    assert end_reason(attached) == "idle_timeout"


def test_an_aged_session_ends_even_while_it_is_busy(client):
    session = client.sessions.create(policy={"max_duration_s": 2})
    with pytest.raises(SessionClosedError):
        session.evaluate("new Promise(() => {})")
    assert end_reason(session) == "max_duration"
    assert session.info.ended_at == session.info.expires_at, "it would be billed past its limit"


def test_a_crashed_browser_ends_only_its_own_session(stack, client):
    victim, bystander = client.sessions.create(), client.sessions.create()
    browser_of(stack, victim.id).kill()
    assert end_reason(victim) == "browser_crashed"
    assert bystander.evaluate("1 + 1") == 2


def test_a_url_that_cannot_be_opened_leaves_no_session(stack, client):
    with pytest.raises(CellwrightError) as caught:
        client.sessions.create(url=stack.url)
    assert caught.value.code == "blocked"
    assert list(client.sessions.list(status="running")) == []


def test_a_signup_workspace_never_gets_a_self_mode_node(stack):
    reply = stack.http(stack.new_workspace(operator_made=False).api_key).post("/v1/sessions")
    assert (reply.status_code, reply.json()["detail"]) == (503, "No node is up with sealed cells.")


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (b'{"veiwport": {}}', "veiwport: unknown field"),
        (b'{"policy": {"alow_domains": []}}', "policy.alow_domains: unknown field"),
        (b'{"timezone": "Mars/Olympus"}', "timezone: not an IANA time zone"),
        (b'{"user_agent": "a\\r\\nX: y"}', "user_agent: control characters"),
        (b'{"metadata": {"a": "' + b"x" * 9000 + b'"}}', "metadata: at most 8192 bytes"),
        (b'{"metadata": {"a": ' + b"[" * 5000 + b"]" * 5000 + b"}}", "nest"),
        (b'{"url": ', "JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_names_its_cause(api, body, named):
    reply = api.post("/v1/sessions", content=body)
    assert (reply.status_code, reply.headers["Content-Type"]) == (400, "application/problem+json")
    assert named in reply.json()["detail"]


def test_another_workspace_gets_404_on_every_session_route(stack, client):
    stranger = stack.http(stack.new_workspace().admin_key)
    paths = stranger.get("/openapi.json").json()["paths"]
    routes = [(m, p) for p, methods in paths.items() for m in methods if p.startswith("/v1/sessions/{session_id}")]
    assert len(routes) > 5
    session = client.sessions.create()
    for closed in (False, True):
        for method, path in routes:
            url = path.replace("{session_id}", session.id).replace("{", "").replace("}", "")
            body = {"actions": []} if path.endswith("/actions") else {} if method == "post" else None
            assert stranger.request(method, url, json=body).status_code == 404, (method, path, closed)
        session.close()
