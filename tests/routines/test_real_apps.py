"""A sample of the seeded changes that `python -m benchmarks.routines` makes to real apps."""

import pytest

from benchmarks.routines import TASKS, replay

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("name", ["django", "datasette"])
def test_no_wrong_click_and_no_false_success(request, client, name):
    tally = replay(client, TASKS[name], [request.getfixturevalue(name)] * 2, count=12, seed=1, patience_ms=3000)
    assert (tally.wrong_clicks, tally.false_successes, tally.harmless_passed) == (0, 0, 6), tally.notes
