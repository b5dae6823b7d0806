"""Wakes those who wait on a workspace's approvals, whichever replica they wait on. SQL stays the only record."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from redis.exceptions import RedisError

from cellwright_core.plane import Plane

T = TypeVar("T")

_CHANNEL = "approvals"
_LOOK_ANYWAY_S = 3
"""A ring is lost if Redis is away."""

_Waiters = WeakValueDictionary[str, asyncio.Event]
_waiters: WeakKeyDictionary[Plane, _Waiters] = WeakKeyDictionary()


async def ring(plane: Plane, workspace_id: str) -> None:
    with suppress(RedisError):
        await plane.redis.publish(_CHANNEL, workspace_id)


async def watch(
    plane: Plane, workspace_id: str, look: Callable[[], Awaitable[T]], is_news: Callable[[T], bool], wait_s: float
) -> T:
    """What `look` gives as soon as that is news, or else when the time is up."""
    if not wait_s:
        return await look()
    if plane not in _waiters:
        _waiters[plane] = WeakValueDictionary()
        plane.background.every(1, partial(_listen, plane, _waiters[plane]))
    loop = asyncio.get_running_loop()
    deadline = loop.time() + wait_s
    while True:
        rung = _waiters[plane].setdefault(workspace_id, asyncio.Event())
        if is_news(seen := await look()) or loop.time() >= deadline:
            return seen
        with suppress(TimeoutError):
            await asyncio.wait_for(rung.wait(), min(_LOOK_ANYWAY_S, deadline - loop.time()))


async def _listen(plane: Plane, waiters: _Waiters) -> None:
    with suppress(RedisError):
        async with plane.redis.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(_CHANNEL)
            while True:
                message = await subscription.get_message(timeout=30)
                if message and (rung := waiters.pop(message["data"].decode(), None)):
                    rung.set()
