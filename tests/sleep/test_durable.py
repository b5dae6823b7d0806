"""A node's host is lost, in the way that a test can do it: the node is killed, and its sessions' folders go."""

import shutil
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from aiohttp import web

from cellwright import SessionClosedError
from tests.harness.bundles import recorded_events
from tests.harness.processes import browser_id_of, processes_naming
from tests.harness.stack import Stack
from tests.harness.waiting import eventually
from tests.sleep.shop import SHOP, assert_is_back, shop_in

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def own(tmp_path_factory, postgres):
    env = {"CELLWRIGHT_DATABASE_URL": postgres.new_database()}
    with closing(Stack(tmp_path_factory.mktemp("durable"), env=env)) as stack:
        yield stack


def lose_host(stack):
    stack.send_signal("node", signal.SIGSTOP)
    shutil.rmtree(stack.data / "node" / "sessions")
    stack.kill("node")


def test_a_durable_session_outlives_its_host_and_no_batch_runs_twice(own, site):
    client, arrived = own.sdk(), threading.Event()

    async def pay(_request):
        arrived.set()
        return web.Response(status=204)

    site.route(pay, "/pay")
    url = site.page(SHOP + "<a href=# onclick=\"fetch('/pay', {method: 'POST'})\">Pay</a>")
    session, plain = shop_in(client, url, durable=True), shop_in(client, url)
    plain.sleep()
    plain.wake()
    with ThreadPoolExecutor(1) as thread:
        paying = thread.submit(session.act, [{"type": "click", "selector": "a"}, {"type": "wait", "text": "Never"}])
        assert arrived.wait(20)
        lose_host(own)
        step = paying.result()

    assert (step.failure.code, len(site.hits("/pay"))) == ("outcome_unknown", 1)
    assert "host was lost" in assert_is_back(session).not_restored[0]
    with pytest.raises(SessionClosedError):
        plain.snapshot()
    eventually(lambda: plain.refresh().end_reason == "node_lost")
    session.click("button")
    session.close()
    numbers = [event["data"]["seq"] for event in recorded_events(own.http(), session.id) if event["type"] == "action"]
    assert numbers == sorted(set(numbers))
    assert (numbers[:3], numbers[-1]) == ([1, 2, 3], session.info.actions)
    assert [event["type"] for event in recorded_events(own.http(), plain.id)].count("action") == 3


def test_what_a_page_changes_by_itself_leaves_the_node_too(own, site):
    late = "<script>setTimeout(() => localStorage.cart ?? (add(), fetch('/added')), 2500)</script>"
    session = own.sdk().sessions.create(site.page(SHOP + late), durable=True, record=False)

    def saved():
        return own.sql("SELECT mirror FROM sessions WHERE id = :id", id=session.id)[0][0][-1]["end"][3]

    before = saved()
    eventually(lambda: site.hits("/added") and saved() > before)
    lose_host(own)
    eventually(lambda: session.refresh().status == "sleeping", 30)
    assert_is_back(session, note="")


def test_a_node_that_returns_brings_back_no_second_copy(own, site):
    session = shop_in(own.sdk(), site.page(SHOP), durable=True)
    browser_id = browser_id_of(own, session.id)
    own.send_signal("node", signal.SIGSTOP)
    assert own.cli("fleet", "remove", "local", "--data-dir", own.data).returncode == 0
    assert session.refresh().status == "sleeping"
    own.send_signal("node", signal.SIGCONT)

    session.click("button")
    assert_is_back(session, items=2)
    eventually(lambda: not processes_naming(browser_id))
    session.close()
    assert [event["type"] for event in recorded_events(own.http(), session.id)].count("action") == 4


def test_sessions_that_sleep_when_idle_outlast_a_restart_of_everything(own, site):
    url = site.page(SHOP)
    resting, busy, plain = (shop_in(own.sdk(), url, on_idle=on_idle) for on_idle in ("close", "sleep", "close"))
    resting.sleep()
    own.stop()
    own.start()
    assert (busy.refresh().status, plain.refresh().end_reason) == ("sleeping", "shutdown")
    assert assert_is_back(resting).not_restored == assert_is_back(busy).not_restored == []
