"""Every session is metered and announced once, however it ends and whatever breaks along the way."""

import json
import signal
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiohttp import web
from sqlalchemy import select
from standardwebhooks import Webhook

from cellwright_core.domains.usage.tables import session_usage
from tests.harness.processes import browser_of
from tests.harness.waiting import eventually

HEARTBEAT_S = 1
ENDS = {"closed": 210, "max_duration": 50, "browser_crashed": 20, "node_lost": 20}


@pytest.mark.timeout(300)
@pytest.mark.slow
def test_300_sessions_give_300_rows_and_300_events(make_stack, postgres, site):
    env = {
        "CELLWRIGHT_DATABASE_URL": postgres.new_database(),
        "CELLWRIGHT_HEARTBEAT_INTERVAL_S": str(HEARTBEAT_S),
        "CELLWRIGHT_NODE_LOST_AFTER_S": "2",
        "CELLWRIGHT_WEBHOOK_RETRY_S": "[0.2, 0.2, 1, 1]",
        "CELLWRIGHT_WEBHOOK_TIMEOUT_S": "3",
    }
    stack = make_stack("--capacity", "100", env=env, warm=0)
    sdk, truth = stack.sdk(), {}

    async def receiver(_request):
        return web.Response(status=500 if len(site.requests) % 25 == 0 else 204)

    hook = {"url": site.route(receiver), "events": ["session.closed"]}
    secret = stack.http(stack.admin_key).post("/v1/webhooks", json=hook).json()["secret"]

    def start(**policy):
        return sdk.sessions.create(tier="shared", record=False, policy=policy)

    def close_one(number):
        session = start()
        asked = time.time()
        session.close()
        truth[session.id] = ("closed", asked, time.time())
        if number in (50, 150):
            stack.kill("jobs")
        if number in (100, 180):
            stack.redis.flushall()

    def time_out_one(_):
        session = start(max_duration_s=1)
        truth[session.id] = ("max_duration", *[session.info.expires_at.timestamp()] * 2)

    def all_closed():
        return not stack.sql("select 1 from sessions where status != 'closed'")

    def end_together(reason, blow):
        sessions = list(pool.map(lambda _: start(), range(ENDS[reason])))
        before = time.time()
        blow(sessions)
        truth.update({session.id: (reason, before, time.time()) for session in sessions})
        eventually(all_closed, timeout=30)

    def crash(sessions):
        for browser in {browser_of(stack, session.id) for session in sessions}:
            browser.kill()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(time_out_one, range(ENDS["max_duration"])))
        list(pool.map(close_one, range(ENDS["closed"])))
        eventually(all_closed, timeout=30)
        end_together("browser_crashed", crash)
        try:
            end_together("node_lost", lambda _: stack.send_signal("node", signal.SIGSTOP))
            stack.redis.flushall()
        finally:
            stack.send_signal("node", signal.SIGCONT)

    eventually(lambda: stack.sql("select count(*) from deliveries where status = 'succeeded'")[0][0] >= 300, timeout=60)
    with stack.db.engine.connect() as conn:
        rows = conn.execute(select(session_usage)).all()
    sessions = {session.id: session.info for session in sdk.sessions.list()}
    assert len(rows) == len(truth) == 300
    for row in rows:
        reason, earliest, latest = truth[row.session_id]
        session = sessions[row.session_id]
        billed_until = session.created_at.timestamp() + row.instance_seconds
        assert session.end_reason == reason
        # The pause between heartbeats starts when the reply comes, so they are a little more than that apart.
        assert earliest - 1.5 * HEARTBEAT_S <= billed_until <= latest + HEARTBEAT_S, reason
    assert Counter(session.end_reason for session in sessions.values()) == ENDS
    usage = stack.http().get("/v1/usage", params={"from": "2020-01-01"}).json()
    assert usage["sessions"] == 300
    assert stack.sql("select sum(instance_seconds) from monthly_usage")[0][0] == pytest.approx(
        usage["instance_seconds"]
    )

    sent = defaultdict(set)
    for seen in site.requests:
        event = Webhook(secret).verify(seen.body, seen.headers)
        sent[event["data"]["id"]].add((seen.headers["webhook-id"], json.dumps(event)))
    assert len(site.requests) > 300, "nothing was repeated"
    assert sent.keys() == truth.keys()
    assert all(len(versions) == 1 for versions in sent.values())
