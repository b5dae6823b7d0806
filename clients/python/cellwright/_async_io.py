"""The few things that asynchronous code does differently. `_sync_io` has the same names."""

import asyncio
from asyncio import sleep
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from itertools import islice
from typing import TypeVar

__all__ = ["map_unordered", "sleep"]

T = TypeVar("T")
R = TypeVar("R")


async def map_unordered(work: Callable[[T], Awaitable[R]], items: Iterable[T], width: int) -> AsyncIterator[R]:
    """Results as they come. Only `width` items are taken up at a time, so the input may be endless."""
    waiting = iter(items)
    running: set[asyncio.Future[R]] = set()
    try:
        while running := running | {
            asyncio.ensure_future(work(item)) for item in islice(waiting, width - len(running))
        }:
            done, running = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            for future in done:
                yield future.result()
    finally:
        for future in running:
            future.cancel()
