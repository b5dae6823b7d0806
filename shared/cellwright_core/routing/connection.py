"""Connects to Redis, and distrusts whatever it holds from before a restart or a failover."""

from redis.asyncio import BlockingConnectionPool, Redis
from redis.asyncio.connection import AbstractConnection

# An old snapshot may hold a revoked key or wrong slot counts. Redis cannot come back without breaking every
# connection, so checking its run id on each new one means that nothing stale is ever read.
_FORGET_EARLIER_RUNS = """
local run = string.match(redis.call('INFO', 'server'), 'run_id:(%x+)')
if redis.call('GET', 'cw:run') ~= run then
  redis.call('UNLINK', 'cw:keys', 'cw:nodes', 'cw:ready', 'cw:rebuilding')
  redis.call('SET', 'cw:run', run)
end
return 1
"""


async def _on_connect(connection: AbstractConnection) -> None:
    await connection.on_connect()
    await connection.send_command("EVAL", _FORGET_EARLIER_RUNS, 0)
    await connection.read_response()


def connect_redis(url: str) -> Redis:
    pool = BlockingConnectionPool.from_url(
        url, max_connections=32, timeout=5, socket_timeout=3, socket_connect_timeout=2, redis_connect_func=_on_connect
    )
    return Redis.from_pool(pool)
