"""Lets one caller at a time save or wake a session.

A turn only spares repeated work. Each change is checked against the session's row, so Redis may lose one.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from redis.exceptions import RedisError

from cellwright_core.plane import Plane
from cellwright_plumbing.background import cancel_tasks
from cellwright_wire.errors import UNAVAILABLE

_LEASE_S = 3
_WAIT_S = 60


@asynccontextmanager
async def turn(plane: Plane, session_id: str) -> AsyncIterator[None]:
    lock = plane.redis.lock(_name(session_id), _LEASE_S, sleep=0.01, blocking_timeout=_WAIT_S, thread_local=False)
    if not await lock.acquire():
        raise UNAVAILABLE("The session is still being saved or woken. Try again shortly.")

    async def renew() -> None:
        while True:
            await asyncio.sleep(_LEASE_S / 3)
            with suppress(RedisError):
                await lock.reacquire()

    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        await cancel_tasks([renewing], 0.1)
        with suppress(RedisError):
            await lock.release()


async def is_taken(plane: Plane, session_id: str) -> bool:
    return bool(await plane.redis.exists(_name(session_id)))


def _name(session_id: str) -> str:
    return f"cw:session-turn:{session_id}"
