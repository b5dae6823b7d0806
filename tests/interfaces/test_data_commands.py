"""Crawls, the network log, the session list and routines' repairs, from the command line and from MCP."""

import json
import re

import pytest

from tests.interfaces.test_mcp import call, connect

pytestmark = pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")


def test_the_network_log_and_a_body(run, client, site):
    data = site.page("rows: 7", "/data")
    with client.sessions.create(site.page(f"<script>fetch('{data}').then(r => r.text())</script>"), tier="shared") as s:
        number = re.search(rf"(\d+) GET 200 fetch {data}", run("network", "--session", s.id))[1]
        assert run("network", number, "--session", s.id).endswith("rows: 7\n")
        assert "not in the network log" in run("network", "99", "--session", s.id, fails=True)


def test_sessions_are_listed_by_failure_and_time(run, client):
    running = client.sessions.create(tier="shared")
    with client.sessions.create(tier="shared") as failed:
        failed.act([{"type": "wait", "text": "Never"}], timeout_ms=1)

    def listed(*flags):
        return re.findall(r"ses_\w+", run("list", *flags))

    assert listed() == [running.id]
    assert re.fullmatch(rf"{failed.id} .* failed steps: 1\n", run("list", "--failed"))
    assert listed("--from", "2020-01-01") == [failed.id, running.id]
    assert listed("--to", "2020-01-01") == listed("--failed", "--status", "running") == []
    assert "from" in run("list", "--from", "yesterday", fails=True)


@pytest.mark.slow
def test_a_routine_is_saved_with_a_login_and_a_loop_and_is_repaired(run, client, admin, site):
    login = {"name": "shop", "origins": [site.origin], "fields": {"username": "ada", "password": "tall-ladder-9"}}
    admin.post("/v1/credentials", json=login).raise_for_status()
    site.page("<form action=/shop method=post><input name=user><input type=password name=key></form>", "/login")
    shop = "<form action=/found><input name=q><button>%s</button></form>"
    site.page(shop % "Find", "/shop")
    site.page("<h1>Found</h1>", "/found")
    with client.sessions.create(f"{site.origin}/login") as session:
        session.fill("[name=user]", "ada")
        session.fill("[name=key]", "tall-ladder-9")
        session.navigate(f"{site.origin}/shop")
        session.fill("input", "mug")
        session.click("button")
    flags = ("--session", session.id, "--credential", "shop", "--for-each", "item", "--json")
    saved = run("routines", "create", "Find", "item=mug", *flags)
    assert ("fill_credential" in saved, "tall-ladder" in saved) == (True, False)
    name = json.loads(saved)["params"][0]["name"]
    assert 'Item 2 "vase": succeeded' in run("routines", "run", "Find", f"{name}=lamp", f"{name}=vase")

    routine = client.routines.get("Find")
    routine.steps[-1].steps[-1].timeout_ms = 500
    client.routines.update(routine, steps=routine.steps)
    site.page(shop % "Look up", "/shop")
    failed = json.loads(run("routines", "run", "Find", f"{name}=jug", "--keep-open", "--json", fails=True))
    client.sessions.get(failed["session_id"]).click("button")
    assert "Look up" in run("runs", "repair", failed["id"], "--keep-rest")
    assert [line.split()[0] for line in run("routines", "versions", "Find").splitlines()] == ["3", "2", "1"]
    run("routines", "run", "Find", f"{name}=pan", f"{name}=pot")
    assert len(site.hits("/found")) == 6


@pytest.mark.slow
async def test_mcp_crawls_and_goes_on_from_where_a_reply_stopped(stack, workspace, site):
    site.page("<title>Last</title>The end", "/last")
    start = site.page(f"<title>First</title><a href=/last>On</a><pre>{'word ' * 9000}</pre>")
    async with connect(stack, workspace.api_key) as mcp:
        first = await call(mcp, "crawl", url=start)
        assert ("Cut short" in first, "The end" in first) == (True, False)
        rest = await call(mcp, "crawl", url=re.search('url="(.+)"', first)[1])
    assert rest == f'Crawl succeeded: 2 pages, 0 failed.\n\nPage: "Last" {site.origin}/last\nThe end'
