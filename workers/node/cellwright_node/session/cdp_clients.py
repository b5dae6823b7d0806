"""Counts a session's CDP clients, and knows when the last has left for good. A WebDriver session is one."""

import time
from collections.abc import Callable

RECONNECT_WITHIN_S = 60


class CdpClients:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.count = 0
        self.webdriver_id: str | None = None
        self.deleted_downloads: set[str] = set()
        """The ids of those that WebDriver no longer lists."""
        self._clock = clock
        self._had_any = False
        self._awaited_until: list[float] = []

    def connected(self) -> None:
        self.count += 1
        self._had_any = True
        self._awaited_until = self._awaited[1:]

    def disconnected(self, *, cut_off: bool) -> None:
        """A client that was `cut_off` did not choose to leave, and is waited for."""
        self.count -= 1
        if cut_off:
            self._awaited_until.append(self._clock() + RECONNECT_WITHIN_S)

    def set_webdriver(self, webdriver_id: str | None) -> None:
        if webdriver_id:
            self.connected()
        if self.webdriver_id:
            self.disconnected(cut_off=False)
        self.webdriver_id = webdriver_id

    @property
    def all_left(self) -> bool:
        return self._had_any and not self.count and not self._awaited

    @property
    def _awaited(self) -> list[float]:
        return [deadline for deadline in self._awaited_until if deadline > self._clock()]
