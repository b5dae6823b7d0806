"""A store that is away is a retryable 503, never "not found"."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

import structlog
from redis.exceptions import RedisError
from sqlalchemy.exc import InterfaceError, OperationalError

from cellwright_wire.errors import INTERNAL, UNAVAILABLE, CellwrightError, UnavailableError

log = structlog.get_logger()
T = TypeVar("T")

_AWAY = (UnavailableError, RedisError, OperationalError, InterfaceError)
_RETRY_S = 0.5


async def outlast(call: Callable[[], Awaitable[T]], patience_s: float) -> T:
    """Repeats a call while a part that it needs is away. A try that failed may still have taken effect."""
    deadline = None
    while True:
        try:
            return await call()
        except _AWAY as error:
            deadline = deadline or time.monotonic() + patience_s
            if time.monotonic() > deadline:
                raise explain(error) from None
        await asyncio.sleep(_RETRY_S)


def explain(error: Exception) -> CellwrightError:
    """What the caller is told about any exception. The cause of an unexpected one goes to the log."""
    if isinstance(error, CellwrightError):
        return error
    if isinstance(error, RedisError):
        log.warning("Redis is unavailable", error=str(error))
        return UNAVAILABLE("The routing store is unavailable. Try again shortly.")
    if isinstance(error, OperationalError | InterfaceError):
        log.warning("the database is unavailable", error=str(error.orig))
        return UNAVAILABLE("The database is unavailable. Try again shortly.")
    log.error("request failed", exc_info=error)
    return INTERNAL("Something went wrong on our side. The operator's log has the cause.")
