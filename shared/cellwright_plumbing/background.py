"""Tasks that outlive the call that started them."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Coroutine
from typing import Any, TypeVar

import structlog

from cellwright_wire.errors import CellwrightError

log = structlog.get_logger()
T = TypeVar("T")

_CLEANUP_S = 5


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
                if task.cancelling():  # `work` lost the cancellation: see `cancel_tasks`.
                    return
                await asyncio.sleep(seconds)

        task = self.spawn(repeat())

    async def close(self) -> None:
        """Also ends the tasks that these start as they end."""
        while tasks := self._tasks - {asyncio.current_task()}:
            await cancel_tasks(tasks, _CLEANUP_S)
            self._tasks -= tasks

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log_failure(task.get_name(), error)


async def cancel_tasks(tasks: Collection[asyncio.Task[Any]], again_after_s: float) -> None:
    """Returns once all have ended.

    One cancellation is not enough. Python 3.11's `wait_for`, through which Redis's client sends every command, drops
    one that comes just as the command is sent, and its caller carries on.
    """
    while tasks:
        for task in tasks:
            task.cancel()
        _, tasks = await asyncio.wait(tasks, timeout=again_after_s)


def log_failure(work: str, error: BaseException) -> None:
    """Our own errors are expected, and need no traceback."""
    if isinstance(error, CellwrightError):
        log.warning("background work failed", work=work, error=str(error))
    else:
        log.error("background work failed", work=work, exc_info=error)
