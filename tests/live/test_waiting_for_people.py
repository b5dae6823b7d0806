"""An agent that fails does not take the browser from the person who has it."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.harness.waiting import throughout


def test_a_with_block_that_raises_closes_its_session_only_after_the_hand_back(client, admin):
    session = client.sessions.create(tier="shared")
    admin.post(f"{session.path}/control")

    def fail():
        with session:
            raise TimeoutError

    with ThreadPoolExecutor() as pool:
        failing = pool.submit(fail)
        try:
            throughout(0.7, lambda: admin.get(session.path).json()["status"] == "running")
        finally:
            admin.delete(f"{session.path}/control")
        with pytest.raises(TimeoutError):
            failing.result()
    assert session.info.status == "closed"
