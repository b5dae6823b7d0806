import time

import psutil


def eventually(check, timeout=15):
    """Polls until `check` returns something true, and returns that.

    A failed assertion, or a file or process that went away under it, counts as "not yet".
    """
    deadline = time.monotonic() + timeout
    while True:
        overdue = time.monotonic() > deadline
        try:
            if result := check():
                return result
        except (AssertionError, FileNotFoundError, psutil.NoSuchProcess):
            if overdue:
                raise
        assert not overdue, f"still {result!r} after {timeout} s"
        time.sleep(0.05)


def throughout(seconds, check):
    """For what must outlast a timer in the product: polls `check` for that long, and fails as soon as it is false."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        assert check()
        time.sleep(0.1)
