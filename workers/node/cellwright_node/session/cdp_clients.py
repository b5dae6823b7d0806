"""Counts a session's CDP and WebDriver clients, and knows when the last has left for good."""

import time
from collections.abc import Callable

RECONNECT_WITHIN_S = 60


class CdpClients:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.webdriver_id: str | None = None
        self.deleted_downloads: set[str] = set()
        """The ids of those that WebDriver no longer lists."""
        self.unanswered = 0
        """How many of their CDP commands the browser has yet to answer."""
        self._clock = clock
        self.sockets = 0
        self._had_any = False
        self._awaited_until: list[float] = []
        self._driven_at = 0.0

    @property
    def count(self) -> int:
        """A WebDriver session has no socket to show that its program lives, so it counts while it sends commands."""
        return self.sockets + bool(self.webdriver_id and self._clock() - self._driven_at < RECONNECT_WITHIN_S)

    def connected(self) -> None:
        self.sockets += 1
        self._had_any = True
        self._awaited_until = self._awaited[1:]

    def disconnected(self, *, cut_off: bool) -> None:
        """A client that was `cut_off` did not choose to leave, and is waited for."""
        self.sockets -= 1
        if cut_off:
            self._awaited_until.append(self._clock() + RECONNECT_WITHIN_S)

    def driven_by(self, webdriver_id: str) -> None:
        self.webdriver_id, self._driven_at, self._had_any = webdriver_id, self._clock(), True

    @property
    def all_left(self) -> bool:
        return self._had_any and not self.sockets and not self.webdriver_id and not self._awaited

    @property
    def _awaited(self) -> list[float]:
        return [deadline for deadline in self._awaited_until if deadline > self._clock()]
