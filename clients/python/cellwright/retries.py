"""When a request that failed is tried again. The SDK and the browsing commands both go by this."""

import os
import random
import time

from cellwright_wire.errors import CellwrightError, LimitError, UnavailableError

DEFAULT_RETRY_S = 30
CONNECT_TIMEOUT_S = 10
REPLY_TIMEOUT_S = 130

_NEVER_REACHED_RETRY_S = 1


def repeatable(method: str) -> dict[str, str]:
    """The headers that make a request safe to send again."""
    return {"Idempotency-Key": os.urandom(16).hex()} if method == "POST" else {}


class Retries:
    """Of one request. A full or absent service is tried again, for up to `retry_s` in all."""

    def __init__(self, retry_s: float) -> None:
        self._retry_s = retry_s
        self._failing_since: float | None = None
        self._pause_s = 0.1

    def wait_after(self, error: CellwrightError, *, ever_reached: bool) -> float:
        """The seconds until the next try. It raises the error if there is to be none."""
        self._failing_since = self._failing_since or time.monotonic()
        # A server that never answered is more likely a wrong URL than a restart.
        budget_s = self._retry_s if ever_reached else min(self._retry_s, _NEVER_REACHED_RETRY_S)
        wait_s = (error.retry_after or self._pause_s) * random.uniform(1, 1.25)
        retryable = isinstance(error, LimitError | UnavailableError)
        if not retryable or time.monotonic() + wait_s > self._failing_since + budget_s:
            raise error
        self._pause_s = min(2 * self._pause_s, 2)
        return wait_s
