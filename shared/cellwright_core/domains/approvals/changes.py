"""Wakes those who wait on a workspace's approvals, whichever replica they wait on. SQL stays the only record."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from redis.asyncio import Redis
from redis.exceptions import RedisError

from cellwright_plumbing.background import Background

T = TypeVar("T")


_CHANNEL = "approvals"
_LOOK_ANYWAY_S = 3
"""A publish_change is lost if Redis is away."""

_Waiters = WeakValueDictionary[str, asyncio.Event]
_waiters: WeakKeyDictionary[Redis, _Waiters] = WeakKeyDictionary()


async def publish_change(redis: Redis, workspace_id: str) -> None:
    with suppress(RedisError):
        await redis.publish(_CHANNEL, workspace_id)


async def wait_for_change(
    redis: Redis,
    background: Background,
    workspace_id: str,
    look: Callable[[], Awaitable[T]],
    is_news: Callable[[T], bool],
    wait_s: float,
) -> T:
    """What `look` gives as soon as that is news, or else when the time is up."""
    if not wait_s:
        return await look()
    if redis not in _waiters:
        _waiters[redis] = WeakValueDictionary()
        background.every(1, partial(_listen, redis, _waiters[redis]))
    loop = asyncio.get_running_loop()
    deadline = loop.time() + wait_s
    while True:
        changed = _waiters[redis].setdefault(workspace_id, asyncio.Event())
        if is_news(seen := await look()) or loop.time() >= deadline:
            return seen
        with suppress(TimeoutError):
            await asyncio.wait_for(changed.wait(), min(_LOOK_ANYWAY_S, deadline - loop.time()))


async def _listen(redis: Redis, waiters: _Waiters) -> None:
    with suppress(RedisError):
        async with redis.pubsub(ignore_subscribe_messages=True) as subscription:
            await subscription.subscribe(_CHANNEL)
            while True:
                message = await subscription.get_message(timeout=30)
                if message and (changed := waiters.pop(message["data"].decode(), None)):
                    changed.set()
