"""Gives a replica's sockets the time to close as restarting, before Granian hears that it must stop.

Granian drops them with no close frame, tells the app only that each caller has left, and runs no hook until after.
"""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_CLOSE_WITHIN_S = 1

stopping = asyncio.Event()
_sockets: set[asyncio.Future[None]] = set()


@contextmanager
def delaying_stop() -> Iterator[None]:
    """For a socket that will close once `stopping` is set."""
    closed = asyncio.get_running_loop().create_future()
    _sockets.add(closed)
    try:
        yield
    finally:
        _sockets.remove(closed)
        closed.set_result(None)


def close_sockets_first(loop: Any) -> None:
    """Call it before Granian adds its handlers of SIGTERM and SIGINT to the loop, which it offers no way to wrap."""
    add_handler, stops = loop.add_signal_handler, []

    async def stop(handler: Callable[..., object], *arguments: object) -> None:
        stopping.set()
        if _sockets:
            await asyncio.wait(_sockets, timeout=_CLOSE_WITHIN_S)
        handler(*arguments)

    loop.add_signal_handler = lambda number, *call: add_handler(
        number, lambda: stops.append(loop.create_task(stop(*call)))
    )
