"""Tasks that outlive the call that started them."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import structlog

from cellwright_wire.errors import CellwrightError

log = structlog.get_logger()
T = TypeVar("T")


class Background:
    """Holds its tasks, logs their failures, and ends them together."""

    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work, name=getattr(work, "__qualname__", None))
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def every(self, seconds: float, work: Callable[[], Awaitable[object]]) -> None:
        """Runs `work` now and then again after each pause, whether or not it failed."""

        async def repeat() -> None:
            while True:
                try:
                    await work()
                except Exception as error:
                    log_failure(getattr(work, "__qualname__", "periodic work"), error)
                await asyncio.sleep(seconds)

        self.spawn(repeat())

    async def close(self) -> None:
        tasks = self._tasks - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log_failure(task.get_name(), error)


def log_failure(work: str, error: BaseException) -> None:
    """Our own errors are expected, and need no traceback."""
    if isinstance(error, CellwrightError):
        log.warning("background work failed", work=work, error=str(error))
    else:
        log.error("background work failed", work=work, exc_info=error)
