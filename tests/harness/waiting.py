import time


def eventually(check, timeout=15):
    """Polls until `check` returns something true, and returns that. An AssertionError counts as "not yet"."""
    deadline = time.monotonic() + timeout
    while True:
        overdue = time.monotonic() > deadline
        try:
            if result := check():
                return result
        except AssertionError:
            if overdue:
                raise
        assert not overdue, f"still {result!r} after {timeout} s"
        time.sleep(0.05)
