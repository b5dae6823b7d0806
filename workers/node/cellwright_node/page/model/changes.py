"""Waiting for a condition on a session's pages, without polling."""

import asyncio
from collections.abc import Callable
from contextlib import suppress


class Changes:
    def __init__(self) -> None:
        self._changed = asyncio.Event()

    def notify(self) -> None:
        self._changed.set()
        self._changed.clear()

    async def until(self, condition: Callable[[], object], by: float | None = None) -> bool:
        """Whether the condition came true before `by`, a time on the loop's clock."""
        with suppress(TimeoutError):
            async with asyncio.timeout_at(by):
                while not condition():
                    await self._changed.wait()
        return bool(condition())


def now() -> float:
    return asyncio.get_running_loop().time()
