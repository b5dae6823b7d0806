"""The fault drill: busy sessions, while each part fails in turn. `scripts/drill` runs it and prints its table."""

import os
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psycopg
import pytest
import redis
from aiohttp import web
from standardwebhooks import Webhook

from cellwright import Cellwright, CellwrightError, SessionClosedError
from tests.harness.bundles import recorded_events
from tests.harness.cluster import answers, new_workspace
from tests.harness.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

SESSIONS = int(os.environ.get("DRILL_SESSIONS", "6"))
BACK_WITHIN_S = 10


class Agent(threading.Thread):
    """Appends 1, 2, 3 and so on to a list in its page, through the SDK and its retries."""

    push = "log.push({})"

    def __init__(self, session):
        super().__init__(daemon=True)
        self.session = session
        self.acknowledged, self.unknown = [], []
        self.error = None
        self.stopping = threading.Event()
        self.start()

    def run(self):
        number = 0
        try:
            while not self.stopping.wait(0.4):
                number += 1
                step = self.session.act([{"type": "evaluate", "expression": self.push.format(number)}], snapshot="none")
                assert step.ok or step.failure.code == "outcome_unknown", step.failure
                (self.acknowledged if step.ok else self.unknown).append(number)
        except Exception as error:
            self.error = error

    def stop(self):
        self.stopping.set()
        self.join()


class Drill:
    def __init__(self, production, site):
        self.production = production
        self.workspace = new_workspace(production.env)
        self.admin = httpx.Client(base_url=production.url, headers=bearer(self.workspace["admin_key"]), timeout=60)
        self.page = site.page("<script>log = []</script>")
        self.client = Cellwright(production.url, self.workspace["api_key"], retry_s=90)
        self.table = []

    def begin(self):
        with ThreadPoolExecutor(4) as threads:
            self.agents = [Agent(s) for s in threads.map(self.client.sessions.create, [self.page] * SESSIONS)]

    def fault(self, name, strike, mend=lambda: None):
        """Times, from the mending, until every agent has had a step acknowledged and a new session has worked."""
        strike()
        time.sleep(2)  # How long the fault lasts.
        mend()
        started = time.monotonic()
        before = [len(agent.acknowledged) for agent in self.agents]
        with self.client.sessions.create(self.page) as probe:
            assert probe.evaluate("log.length") == 0
        eventually(
            lambda: all(len(a.acknowledged) > n for a, n in zip(self.agents, before, strict=True) if not a.error), 60
        )
        self.table.append((name, time.monotonic() - started))

    def restart(self, name, part):
        self.fault(name, self.production.parts[part].kill, self.production.parts[part].start)

    def sql(self, statement):
        with psycopg.connect(self.production.env["CELLWRIGHT_DATABASE_URL"]) as conn:
            return conn.execute(statement).fetchall()


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


class DurableAgent(Agent):
    """Its list is in localStorage, which follows the session to another browser."""

    push = "localStorage.log = (localStorage.log ?? '') + ' {}'"


def test_sessions_go_on_after_a_drain_and_after_the_loss_of_their_host(production, site, request):
    drill = Drill(production, site)
    request.addfinalizer(drill.admin.close)
    request.addfinalizer(drill.client.close)
    made = [drill.client.sessions.create(drill.page, durable=number % 3 > 0) for number in range(SESSIONS)]
    drill.agents = agents = [DurableAgent(session) for session in made]
    moving = drill.sql("SELECT id FROM sessions WHERE node_id = 'node-0'")

    started = time.monotonic()
    drill.fault("Drain a node with --move", lambda: production.command("fleet", "drain", "node-0", "--move"))
    print(f"\n{len(moving)} sessions moved, and all had taken a step, after {time.monotonic() - started - 2:.1f} s.")
    assert moving
    assert drill.sql("SELECT node_id, count(*) FROM sessions WHERE status = 'running' GROUP BY 1") == [
        ("node-1", SESSIONS)
    ]
    assert [(agent.error, agent.unknown) for agent in agents] == [(None, [])] * SESSIONS

    production.command("fleet", "undrain", "node-0")
    drill.agents = durable = [agent for agent in agents if agent.session.info.durable]
    for agent in (agent for agent in agents if agent not in durable):
        agent.stop()
        assert_nothing_twice_or_missing(drill, agent)

    def remove():
        production.destroy_host("node-1")
        production.command("fleet", "remove", "node-1")

    drill.fault("Remove the node of durable sessions", remove)
    for agent in durable:
        agent.stop()
        assert_nothing_twice_or_missing(drill, agent)

    eventually(lambda: len(drill.sql("SELECT 1 FROM session_usage WHERE session_id NOT LIKE '%/%'")) == SESSIONS + 2)
    awake = "earlier_seconds + extract(epoch FROM ended_at - coalesce(placed_at, created_at))"
    [(awake_s,)] = drill.sql(f"SELECT sum({awake}) FROM sessions")
    usage = drill.admin.get("/v1/usage").json()
    assert (usage["sessions"], usage["instance_seconds"]) == (SESSIONS + 2, pytest.approx(awake_s, abs=0.01))
    print(*(f"| {name} | {seconds:.1f} s |" for name, seconds in drill.table), sep="\n")


def assert_nothing_twice_or_missing(drill, agent):
    assert agent.error is None
    log = [int(number) for number in agent.session.evaluate("localStorage.log").split()]
    assert log == sorted(set(log)), "an action ran twice"
    assert [number for number in log if number not in agent.unknown] == agent.acknowledged
    agent.session.close()
    steps = [event["data"] for event in recorded_events(drill.admin, agent.session.id) if event["type"] == "action"]
    assert [step["seq"] for step in steps] == list(range(1, agent.session.info.actions + 1))
    assert {step["action"].get("expression") for step in steps} >= set(map(agent.push.format, agent.acknowledged))


def test_drill(production, site, request):
    async def receive(_request):
        return web.Response()

    drill = Drill(production, site)
    request.addfinalizer(drill.admin.close)
    request.addfinalizer(drill.client.close)
    hook = drill.admin.post(
        "/v1/webhooks", json={"url": site.route(receive, "/hook"), "events": ["session.closed"]}
    ).json()
    drill.begin()

    drill.restart("Kill a replica", "api-0")
    eventually(lambda: answers(f"http://127.0.0.1:{production.replica_ports[0]}/readyz"), 30)
    drill.restart("Kill the jobs worker", "jobs")
    drill.restart("Kill the key service", "kms")
    drill.restart("Kill a node's process", "node-0")
    drill.restart("Restart Redis empty", "redis")

    leaked = drill.admin.post("/v1/keys", json={"name": "leaked"}).json()

    def use_leaked_key():
        return httpx.get(f"{production.url}/v1/sessions", headers=bearer(leaked["key"])).status_code

    assert use_leaked_key() == 200
    with closing(redis.from_url(production.env["CELLWRIGHT_REDIS_URL"])) as store:
        store.save()
    drill.admin.delete(f"/v1/keys/{leaked['id']}").raise_for_status()
    eventually(lambda: not drill.sql("SELECT 1 FROM tasks WHERE kind = 'publish_key'"), 30)
    drill.restart("Restore an old Redis snapshot that holds a revoked key", "redis")
    assert use_leaked_key() == 401

    drill.fault("Restart Postgres", production.postgres.stop, production.postgres.start)

    def cut_off():
        for cable in production.cables["node-0"]:
            cable.cut()
        time.sleep(8)  # With the two seconds that every fault lasts, ten.

    def let_back():
        for cable in production.cables["node-0"]:
            cable.is_cut = False

    drill.fault("Cut a node off for 10 s, and let it back", cut_off, let_back)
    assert [agent.error for agent in drill.agents] == [None] * SESSIONS

    eventually(lambda: not drill.sql("SELECT 1 FROM recordings WHERE status = 'pending'"), 60)
    doomed = {id for (id,) in drill.sql("SELECT id FROM sessions WHERE node_id = 'node-1' AND status = 'running'")}
    assert 0 < len(doomed) < SESSIONS
    survivors = [agent for agent in drill.agents if agent.session.id not in doomed]
    lost, drill.agents = [agent for agent in drill.agents if agent not in survivors], survivors
    drill.fault("Remove a node for good", lambda: production.destroy_host("node-1"))
    for agent in lost:
        agent.join(90)
        assert isinstance(agent.error, SessionClosedError), agent.error
        assert agent.session.refresh().end_reason == "node_lost"

    for agent in survivors:
        agent.stop()
        assert agent.error is None
        log = agent.session.evaluate("log")
        assert log == sorted(set(log)), "an action ran twice"
        assert [number for number in log if number not in agent.unknown] == agent.acknowledged
        assert agent.session.close().end_reason == "closed"

    sessions = {id for (id,) in drill.sql("SELECT id FROM sessions")}
    assert len(sessions) == SESSIONS + len(drill.table)
    eventually(lambda: {id for (id,) in drill.sql("SELECT session_id FROM session_usage")} == sessions, 60)
    eventually(lambda: Counter(announced(site, hook["secret"]).values()) == Counter(sessions), 120)
    eventually(lambda: not drill.sql("SELECT 1 FROM recordings WHERE status = 'pending'"), 60)
    assert {id for (id,) in drill.sql("SELECT session_id FROM recordings WHERE status = 'stored'")} == sessions - doomed
    for agent in survivors:
        assert set(recorded_steps(drill.admin, agent.session.id)) >= {f"log.push({n})" for n in agent.acknowledged}
    with pytest.raises(CellwrightError, match="revoked"), Cellwright(production.url, leaked["key"]) as thief:
        next(thief.sessions.list())

    steps, unknown = (sum(len(getattr(a, kind)) for a in survivors + lost) for kind in ("acknowledged", "unknown"))
    print(f"\n{SESSIONS} sessions, {len(doomed)} lost with their host. {steps} steps acknowledged, {unknown} unknown.")
    print(
        "| Fault | Service back after |\n|---|---|", *(f"| {name} | {s:.1f} s |" for name, s in drill.table), sep="\n"
    )
    assert max(seconds for _, seconds in drill.table) < BACK_WITHIN_S


def announced(site, secret):
    """Each delivery's session, by its webhook id, so that repeats count once."""
    events = ((seen.headers, Webhook(secret).verify(seen.body, seen.headers)) for seen in site.hits("/hook"))
    return {
        {name.lower(): value for name, value in headers.items()}["webhook-id"]: event["data"]["id"]
        for headers, event in events
    }


def recorded_steps(http, session_id):
    steps = (event["data"] for event in recorded_events(http, session_id) if event["type"] == "action")
    return [step["action"].get("expression") for step in steps]
