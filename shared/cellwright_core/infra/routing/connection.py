"""Connects to Redis, and distrusts whatever it holds from before a restart or a failover."""

from functools import partial

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import AbstractConnection
from redis.exceptions import RedisError

# An old snapshot may hold a revoked key or wrong slot counts. Redis cannot come back without breaking every
# connection, so checking its run id on each new one means that nothing stale is ever read.
# `cw:database` is the last restore of the database that Redis serves. A copy has the live system's ids, so with that
# system's Redis it would take its tasks, free its slots and overwrite its keys.
_FORGET_EARLIER_RUNS = """
local run = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
if redis.call('GET', 'cw:run') ~= run then
  redis.call('UNLINK', 'cw:keys', 'cw:nodes', 'cw:ready', 'cw:rebuilding', 'cw:database')
  redis.call('SET', 'cw:run', run)
end
if ARGV[2] == '1' and redis.call('GET', 'cw:database') ~= ARGV[1]
    and redis.call('EXISTS', 'cw:database', 'cw:keys', 'cw:nodes', 'cw:ready') > 0 then
  return 0
end
redis.call('SET', 'cw:database', ARGV[1])
return 1
"""


class RedisTakenError(RedisError):
    """A restored copy was given a Redis that holds another database's state."""


async def _on_connect(restore_id: str, is_copy: bool, connection: AbstractConnection) -> None:
    await connection.on_connect()
    await connection.send_command("EVAL", _FORGET_EARLIER_RUNS, 0, restore_id, int(is_copy))
    if not await connection.read_response():
        raise RedisTakenError(
            "This database is a restored copy, and its Redis holds another system's routes. Give the copy a Redis of "
            "its own. If that system is gone for good, restart or empty this one."
        )


def connect_redis(url: str, restore_id: str = "", *, is_copy: bool = False) -> Redis:
    on_connect = partial(_on_connect, restore_id, is_copy)
    pool = BlockingConnectionPool.from_url(
        url, max_connections=32, timeout=5, socket_timeout=3, socket_connect_timeout=2, redis_connect_func=on_connect
    )
    return Redis.from_pool(pool)
