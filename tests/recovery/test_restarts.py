import asyncio
import signal
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from aiohttp import web

from cellwright import LimitError
from tests.harness.cdp import RawCdp, read_until_closed
from tests.harness.cluster import answers
from tests.harness.processes import browser_id_of, browser_of, processes_naming
from tests.harness.waiting import eventually

COUNT = {"actions": [{"type": "evaluate", "expression": "window.count = (window.count ?? 0) + 1"}]}


def post_until_served(http, session_id, batch, key):
    def attempt():
        try:
            reply = http.post(f"/v1/sessions/{session_id}/actions", json=batch, headers={"Idempotency-Key": key})
        except httpx.TransportError:
            return None
        if reply.status_code == 503:
            assert reply.headers["Retry-After"]
            return None
        return reply.raise_for_status().json()

    return eventually(attempt, 30)


@pytest.mark.parametrize("child", ["api-0", "node", "redis", "jobs", "kms"])
def test_no_session_is_lost_with_a_process_and_a_repeat_runs_once(fragile, site, child):
    url = site.page("<title>Still here</title>")
    sessions = [fragile.sdk().sessions.create(url, tier=tier) for tier in ("isolated", "shared")]
    firsts = [post_until_served(fragile.http(), session.id, COUNT, "one") for session in sessions]

    fragile.kill(child)

    other = fragile.http(replica=1)
    for session, first in zip(sessions, firsts, strict=True):
        assert post_until_served(other, session.id, COUNT, "one") == first
        [result] = post_until_served(other, session.id, COUNT, "two")["results"]
        assert (result["value"], result["seq"]) == (2, first["results"][0]["seq"] + 1)
        assert session.evaluate(f"fetch('{url}').then(reply => reply.status)") == 200
        assert session.close().end_reason == "closed"
    fragile.sdk().sessions.create().close()


def test_an_action_cut_off_by_a_node_restart_is_not_run_again(fragile, site):
    async def never(_request):
        await asyncio.Future()

    stuck = site.route(never, "/stuck")
    batch = {"actions": [{"type": "evaluate", "expression": f"window.runs = (window.runs ?? 0) + 1; fetch('{stuck}')"}]}
    with fragile.sdk().sessions.create(site.page("")) as session, ThreadPoolExecutor() as pool:
        step = pool.submit(post_until_served, fragile.http(), session.id, batch, "cut")
        eventually(lambda: site.hits("/stuck"))
        fragile.kill("node")
        assert step.result()["results"][0]["error"]["code"] == "outcome_unknown"
        assert session.evaluate("window.runs") == 1


def test_a_repeat_waits_for_the_first_try_when_its_replica_dies(fragile, site):
    release = []

    async def slow(_request):
        while not release:
            await asyncio.sleep(0.02)
        return web.Response(text="paid")

    batch = {
        "actions": [{"type": "evaluate", "expression": f"fetch('{site.route(slow, '/pay')}').then(r => r.text())"}]
    }
    with fragile.sdk(replica=1).sessions.create(site.page("")) as session, ThreadPoolExecutor() as pool:
        first = pool.submit(post_until_served, fragile.http(), session.id, batch, "pay")
        eventually(lambda: site.hits("/pay"))
        fragile.kill("api-0")
        second = pool.submit(post_until_served, fragile.http(replica=1), session.id, batch, "pay")
        release.append(True)
        assert [step.result()["results"][0]["value"] for step in (first, second)] == ["paid", "paid"]
        assert len(site.hits("/pay")) == 1


def test_a_restarted_node_keeps_policy_and_counters_and_sweeps_what_it_does_not_adopt(fragile, site):
    policy = {"allow_domains": ["127.0.0.1"], "max_actions": 3}
    sessions = fragile.sdk().sessions
    kept, doomed = sessions.create(site.page(""), policy=policy), sessions.create()
    browsers = fragile.data / "node" / "browsers"
    eventually(lambda: len(list(browsers.iterdir())) > 2)
    before = {folder.name for folder in browsers.iterdir()} - {browser_id_of(fragile, kept.id)}

    fragile.send_signal("node", signal.SIGSTOP)
    browser_of(fragile, doomed.id).kill()
    fragile.kill("node")

    assert kept.act([{"type": "navigate", "url": site.page("", other=True)}]).failure.code == "blocked"
    assert kept.act([{"type": "evaluate", "expression": "1"}] * 2).failure.code == "action_limit"
    eventually(lambda: doomed.refresh().end_reason == "node_lost")
    eventually(lambda: not any(processes_naming(name) or (browsers / name).exists() for name in before))
    kept.close()


def test_limits_and_routes_come_back_after_a_flush(fragile):
    sessions = fragile.sdk(fragile.new_workspace(max_sessions=2).api_key, retry_s=0).sessions
    with sessions.create() as first:
        fragile.redis.flushall()
        assert first.evaluate("1") == 1
        with sessions.create(), pytest.raises(LimitError):
            sessions.create()
        assert fragile.redis.exists(f"cw:route:{first.id}")


def test_an_old_snapshot_brings_back_neither_a_revoked_key_nor_a_slot(fragile):
    workspace = fragile.new_workspace(max_sessions=1)
    admin = fragile.http(workspace.admin_key)
    key = admin.post("/v1/keys", json={"name": "leaked"}).json()
    session = fragile.sdk(key["key"]).sessions.create()
    fragile.redis.save()
    session.close()
    admin.delete(f"/v1/keys/{key['id']}").raise_for_status()
    eventually(lambda: not fragile.sql("SELECT 1 FROM tasks WHERE subject IN (:a, :b)", a=key["id"], b=session.id))

    fragile.kill("redis")

    statuses = set()
    leaked = fragile.http(key["key"])
    eventually(lambda: statuses.add(leaked.get("/v1/sessions").status_code) or 401 in statuses)
    assert statuses <= {401, 503}
    fragile.sdk(workspace.api_key).sessions.create().close()
    (fragile.sockets / "dump.rdb").unlink()


def test_an_absent_redis_is_a_503_and_never_a_404(fragile):
    with fragile.sdk().sessions.create() as session:
        fragile.send_signal("redis", signal.SIGSTOP)
        try:
            reply = fragile.http().post(f"/v1/sessions/{session.id}/actions", json=COUNT)
        finally:
            fragile.send_signal("redis", signal.SIGCONT)
        assert (reply.status_code, reply.headers["Retry-After"]) == (503, "1")


def test_live_sessions_take_actions_while_the_database_is_away(fragile, postgres):
    with fragile.sdk().sessions.create() as session:
        http = fragile.http()
        postgres.stop()
        try:
            assert http.post(f"/v1/sessions/{session.id}/actions", json=COUNT).json()["ok"]
            assert http.post("/v1/sessions").status_code == 503
        finally:
            postgres.start()


def test_a_cdp_client_finds_its_tabs_and_contexts_through_another_replica(fragile, site):
    url = site.page("")
    with fragile.sdk().sessions.create() as session:
        with RawCdp(session.cdp_url) as cdp:
            context = cdp.call("Target.createBrowserContext", {"disposeOnDetach": True})
            tab = cdp.call("Target.createTarget", {"url": url, **context})["targetId"]
            fragile.kill("api-0")
        with RawCdp(fragile.sdk(replica=1).sessions.get(session.id).cdp_url) as cdp:
            assert tab in [page["targetId"] for page in cdp.pages()]


def test_a_runs_secret_stays_hidden_after_a_node_restart(fragile, site):
    sdk, url = fragile.sdk(), site.page("<script>console.log(location.search)</script>")
    routine = sdk.routines.create("Go", steps=[{"type": "navigate", "url": url + "?t={{token}}"}])
    with sdk.sessions.create() as session:
        run = sdk.routines.start(routine.id, {"token": "s3cret-t0ken"}, session_id=session.id)
        assert sdk.runs.wait(run.id, timeout_s=40).status == "succeeded"
        fragile.kill("node")
        assert session.evaluate("console.log(location.search), location.search") == "?t=[redacted]"
        for read in ("console", "network", "events", "snapshot"):
            assert "s3cret" not in fragile.http().get(f"{session.path}/{read}").raise_for_status().text, read


@pytest.mark.parametrize(
    ("child", "number", "code"),
    [("api-0", signal.SIGTERM, 1012), ("api-0", signal.SIGKILL, None), ("node", signal.SIGKILL, 1012)],
)
def test_a_client_that_we_cut_off_may_come_back_before_its_session_closes(fragile, child, number, code):
    eventually(lambda: answers(f"{fragile.url}/readyz"), 30)
    created = fragile.sdk().sessions.create(close_on_disconnect=True)
    session = fragile.sdk(replica=1).sessions.get(created.id)
    with RawCdp(created.cdp_url) as cdp:
        cdp.evaluate(cdp.attach(), "window.kept = 7")
        fragile.kill(child, number)
        closed = read_until_closed(cdp)
        assert (closed and closed.code) == code
    assert session.evaluate("kept") == 7
    with RawCdp(session.cdp_url) as cdp:
        assert cdp.evaluate(cdp.attach(), "kept") == 7
    assert eventually(lambda: session.refresh().end_reason) == "closed"
    eventually(lambda: answers(f"{fragile.url}/readyz"), 30)


def test_a_download_that_a_node_restart_cuts_off_has_failed(fragile, site):
    async def endless(request):
        response = web.StreamResponse(headers={"Content-Disposition": "attachment; filename=big.bin"})
        await response.prepare(request)
        await response.write(bytes(2**16))
        await asyncio.Future()

    with fragile.sdk().sessions.create(site.page(f"<a href={site.route(endless)}>Get</a>")) as session:
        folder = fragile.data / "node" / "browsers" / browser_id_of(fragile, session.id) / "exchange/0/downloads"
        session.click("a")
        eventually(lambda: session.files() and list(folder.glob("*.crdownload")))
        fragile.kill("node")
        step = session.act([{"type": "wait", "download": True}])
        assert (step.failure.code, "node restarted" in step.failure.message) == ("download_failed", True)
        assert [(file.name, file.status) for file in (*step.downloads, *session.files())] == [("big.bin", "failed")] * 2
        assert "node restarted" in fragile.http().get(f"{session.path}/events").text
        eventually(lambda: not list(folder.iterdir()))
