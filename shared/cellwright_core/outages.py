"""A store that is away is a retryable 503, never "not found"."""

import structlog
from redis.exceptions import RedisError
from sqlalchemy.exc import InterfaceError, OperationalError

from cellwright_wire.errors import INTERNAL, UNAVAILABLE, CellwrightError

log = structlog.get_logger()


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
