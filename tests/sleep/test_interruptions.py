"""Each step of a sleep and of a wake, which together are a move, is cut off by the death of each part."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.harness.bundles import recorded_events
from tests.harness.stack import Stack
from tests.harness.waiting import eventually
from tests.sleep.shop import SHOP, assert_is_back, shop_in

pytestmark = pytest.mark.slow

SESSIONS = 15


@pytest.fixture(scope="module")
def own(tmp_path_factory, postgres):
    env = {"CELLWRIGHT_DATABASE_URL": postgres.new_database(), "CELLWRIGHT_HEARTBEAT_INTERVAL_S": "0.5"}
    with closing(Stack(tmp_path_factory.mktemp("interrupted"), "--capacity", "20", env=env)) as stack:
        yield stack


@pytest.mark.parametrize("victim", ["replica", "jobs", "node"])
def test_one_live_or_sleeping_session_is_left(own, site, victim):
    workspace, url = own.new_workspace(), site.page(SHOP)
    client = own.sdk(workspace.api_key, retry_s=60)
    with ThreadPoolExecutor(4) as threads:
        sessions = list(threads.map(lambda _: shop_in(client, url, tier="shared"), range(SESSIONS)))

    command = [sys.executable, "-m", "tests.sleep.pausing", "move", *(session.id for session in sessions)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=own.plane_environment | {"CELLWRIGHT_LOG_LEVEL": "error"}, **pipes) as replica:
        assert 0 < int(replica.stdout.readline()) < 4, "there must be a session for each step"
        if victim == "replica":
            replica.kill()
        else:
            own.kill(victim)
            replica.communicate("\n", 120)

    def accounted_for():
        """With no caller's help, SQL, Redis and the node come to agree."""
        rows = own.sql("SELECT id, status FROM sessions WHERE workspace_id = :id", id=workspace.id)
        running = {session_id for session_id, status in rows if status == "running"}
        assert {status for _, status in rows} <= {"running", "sleeping"}
        assert {folder.name for folder in (own.data / "node" / "sessions").iterdir()} == running
        slots = own.redis.zrange(f"cw:slots:workspace:{workspace.id}", 0, -1)
        assert {name.decode().partition("/")[0] for name in slots} >= running
        return len(rows) == SESSIONS

    eventually(accounted_for, 40)
    with ThreadPoolExecutor(4) as threads:
        assert [page.not_restored for page in threads.map(assert_is_back, sessions)] == [[]] * SESSIONS
        list(threads.map(lambda session: session.close(), sessions))
    http = own.http(workspace.api_key)
    for session in sessions:
        assert [event["data"]["seq"] for event in recorded_events(http, session.id) if event["type"] == "action"] == [
            1,
            2,
            3,
        ]
    eventually(lambda: client.usage.get().sessions == SESSIONS)
    eventually(lambda: not own.redis.zcard(f"cw:slots:workspace:{workspace.id}"))
    eventually(lambda: not list((own.data / "node" / "sessions").iterdir()))
