"""The few things that synchronous code does differently. `_async_io` has the same names."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from time import sleep
from typing import TypeVar

__all__ = ["map_unordered", "sleep"]

T = TypeVar("T")
R = TypeVar("R")


def map_unordered(work: Callable[[T], R], items: Iterable[T], width: int) -> Iterator[R]:
    """Results as they come. Only `width` items are taken up at a time, so the input may be endless."""
    waiting = iter(items)
    running: set[Future[R]] = set()
    with ThreadPoolExecutor(width) as threads:
        while running := running | {threads.submit(work, item) for item in islice(waiting, width - len(running))}:
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                yield future.result()
