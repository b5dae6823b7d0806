import signal
from datetime import UTC, datetime

import pytest

from cellwright import SessionClosedError
from tests.harness.processes import browser_id_of, processes_naming
from tests.harness.waiting import eventually


@pytest.mark.slow
def test_a_silent_node_is_lost_and_fenced_when_it_returns(make_stack, site):
    stack = make_stack(env={"CELLWRIGHT_HEARTBEAT_INTERVAL_S": "0.3", "CELLWRIGHT_NODE_LOST_AFTER_S": "2"})
    session = stack.sdk().sessions.create(site.page("x" * 100_000))
    eventually(lambda: stack.sql("SELECT 1 FROM sessions WHERE egress_bytes > 100000 AND actions = 1"))
    browser_id = browser_id_of(stack, session.id)

    stack.send_signal("node", signal.SIGSTOP)
    silent_from = datetime.now(UTC)
    eventually(lambda: session.refresh().status == "closed")
    assert session.info.end_reason == "node_lost"
    assert (session.info.ended_at - silent_from).total_seconds() < 1, "billed past the last heartbeat"
    assert (session.info.actions, session.info.egress_bytes > 100_000) == (1, True)
    assert eventually(lambda: stack.sql("SELECT egress_bytes FROM session_usage")) == [(session.info.egress_bytes,)]
    with pytest.raises(SessionClosedError, match="node_lost"):
        session.evaluate("1")
    assert processes_naming(browser_id)

    stack.send_signal("node", signal.SIGCONT)
    eventually(lambda: not processes_naming(browser_id))
    with stack.sdk().sessions.create() as survivor:
        # Silence while no replica could listen is not the node's fault.
        stack.send_signal("api-0", signal.SIGSTOP)
        eventually(lambda: (datetime.now(UTC) - survivor.info.created_at).total_seconds() > 4)
        stack.send_signal("api-0", signal.SIGCONT)
        assert survivor.evaluate("1") == 1
        assert survivor.refresh().status == "running"
