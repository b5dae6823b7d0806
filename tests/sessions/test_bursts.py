from concurrent.futures import ThreadPoolExecutor

import pytest

from cellwright import CellwrightError
from cellwright_node.browsers.demand import Demand
from tests.harness.waiting import eventually


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def test_only_sessions_that_run_together_are_a_burst_and_it_is_forgotten():
    demand = Demand(600, clock := Clock())
    for use in range(50):
        demand.began(use, "a")
        demand.ended(use)
    assert demand.seen == 1
    for use in range(20):
        clock.now += 0.1 if use < 10 else 5
        demand.began(use, "a")
    assert demand.seen == 10
    clock.now += 560
    assert demand.seen == 1


def test_a_request_is_used_up_by_its_owner_and_lapses():
    demand = Demand(600, clock := Clock())
    demand.ask("a", 3, 60)
    demand.ask("b", 2, 90)
    demand.began(1, "a")
    demand.began(2, "c")
    assert demand.asked == 4
    clock.now = 61
    assert demand.asked == 2


@pytest.mark.slow
def test_the_pool_follows_demand_and_shared_sessions_weigh_less(make_stack):
    env = {"CELLWRIGHT_MAX_WARM": "4", "CELLWRIGHT_REMEMBER_BURSTS_S": "12", "CELLWRIGHT_METRICS_TOKEN": "m" * 32}
    stack = make_stack("--capacity", "5", env=env | {"CELLWRIGHT_CREATE_WAIT_S": "0"})
    sessions = stack.sdk(retry_s=0).sessions

    def browsers():
        return len(list((stack.data / "node" / "browsers").iterdir()))

    given = sessions.warm(10)
    assert (given.granted, given.ready, browsers()) == (4, 4, 4)
    with ThreadPoolExecutor(3) as threads:
        for session in list(threads.map(lambda _: sessions.create(), range(3))):
            session.close()
    sessions.warm(0)
    eventually(lambda: browsers() == 3)
    eventually(lambda: browsers() == 1, 30)

    for tier in ["isolated"] * 4 + ["shared"] * 4:
        sessions.create(tier=tier, record=False)
    with pytest.raises(CellwrightError, match="no_capacity"):
        sessions.create(tier="shared")
    eventually(lambda: 'cellwright_fleet_load{region="default"} 1.0' in stack.http("m" * 32).get("/metrics").text)
