"""How many warm browsers are wanted: as many as a recent burst took, or as callers have asked for."""

import time
from collections.abc import Callable

_BURST_S = 3
"""Sessions that start within this time, and are all running at its end, are one burst."""


class Demand:
    def __init__(self, remember_s: float, clock: Callable[[], float] = time.monotonic) -> None:
        self.last_taken = float("-inf")
        self._remember_s = remember_s
        self._clock = clock
        self._young: dict[object, float] = {}
        self._bursts: dict[int, float] = {}
        """When a burst of each size was last seen."""
        self._asked: dict[str, tuple[int, float]] = {}

    @property
    def seen(self) -> int:
        since = self._clock() - self._remember_s
        return max((size for size, at in self._bursts.items() if at > since), default=0)

    @property
    def asked(self) -> int:
        self._asked = {owner: (count, until) for owner, (count, until) in self._asked.items() if until > self._clock()}
        return sum(count for count, _ in self._asked.values())

    def ask(self, owner: str, count: int, for_s: float) -> None:
        self._asked[owner] = (count, self._clock() + for_s)

    def began(self, use: object, owner: str) -> None:
        now = self.last_taken = self._clock()
        self._young = {other: at for other, at in self._young.items() if at > now - _BURST_S} | {use: now}
        self._bursts[len(self._young)] = now
        if owner in self._asked:
            count, until = self._asked[owner]
            self._asked[owner] = (max(count - 1, 0), until)

    def ended(self, use: object) -> None:
        self._young.pop(use, None)
