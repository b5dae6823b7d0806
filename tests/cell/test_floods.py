"""A cell whose page floods its console is slowed while it has neighbours, and at no other time."""

import pytest

from cellwright_node.server.floods import Allowance
from tests.cell.test_gate import Cell
from tests.harness.waiting import eventually

FLOOD = """{
  const { port1, port2 } = new MessageChannel();
  port1.onmessage = () => window.calm || (console.log("Again"), port2.postMessage(0));
  port2.postMessage(0);
}"""


def verdicts(counts):
    """For the messages of each quarter of a second."""
    allowance, found = Allowance(0, at=0), [False]
    for tick, count in enumerate(counts, 1):
        found.append(allowance.is_exceeded(allowance.heard + count, tick / 4, was_slowed=found[-1]))
    return found[1:]


@pytest.mark.parametrize("counts", [[240] * 400, [2000, *[0] * 8] * 10])
def test_steady_logging_and_bursts_are_no_flood(counts):
    assert not any(verdicts(counts))


def test_a_flood_stays_slowed_at_its_lower_rate_until_it_stops():
    assert verdicts([2500, *[200] * 20, 0]) == [*[True] * 21, False]


@pytest.mark.slow
def test_the_cell_gets_its_cpu_back(docker_stack):
    create = docker_stack.sdk().sessions.create
    with create() as noisy, create():
        container = Cell(docker_stack, noisy).container

        def quota():
            container.reload()
            return container.attrs["HostConfig"]["CpuQuota"]

        usual = quota()
        noisy.evaluate(FLOOD)
        eventually(lambda: quota() == 10_000, 30)
        noisy.evaluate("window.calm = true")
        eventually(lambda: quota() == usual, 30)
