"""What a request needs from Redis, in one round trip: its key, its session's route and that route's node.

All three are copies. A miss says nothing, and the caller asks SQL.

    cw:keys        hash   key id -> the key's record
    cw:route:ID    string "workspace node placement durable", until the session expires
    cw:nodes       hash   node id -> the node's record

The same trip counts the request, in `cw:rate:DIGEST`, which lasts a second. It is named for the whole token, so that
someone who knows only a key's id cannot use up its rate.
"""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from redis.asyncio import Redis

ROUTE_GRACE = timedelta(minutes=5)

_LOOK_UP = """
local key = redis.call('HGET', 'cw:keys', ARGV[1])
local route = redis.call('GET', 'cw:route:' .. ARGV[2]) or ''
local workspace, node, placement, durable = string.match(route, '(%S+) (%S+) ?(%d*) ?(%d*)')
local requests = 0
if key and ARGV[3] ~= '' then
  requests = redis.call('INCR', 'cw:rate:' .. ARGV[3])
  if requests == 1 then redis.call('EXPIRE', 'cw:rate:' .. ARGV[3], 1) end
end
local record = node and redis.call('HGET', 'cw:nodes', node) or ''
return {key or '', workspace or '', record, requests, tonumber(placement or '') or 1, tonumber(durable or '') or 0}
"""


class Entry(NamedTuple):
    """Each field is empty on a miss."""

    key: bytes
    workspace_id: bytes
    node: bytes
    requests: int = 0
    """With this token, in this second."""
    placement: int = 1
    durable: int = 0


class Directory:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._look_up = redis.register_script(_LOOK_UP)

    async def look_up(self, key_id: str, session_id: str = "", token_digest: str = "") -> Entry:
        return Entry(*await self._look_up(args=[key_id, session_id, token_digest[:32]]))

    async def keys(self, key_ids: Sequence[str]) -> list[bytes | None]:
        return await self._redis.hmget("cw:keys", list(key_ids))  # type: ignore[return-value]

    async def cache_key(self, key_id: str, record: str) -> None:
        """Never overwrites, so a slow reader of SQL cannot undo a revocation."""
        await self._redis.hsetnx("cw:keys", key_id, record)

    async def replace_key(self, key_id: str, record: str) -> None:
        await self._redis.hset("cw:keys", key_id, record)

    async def forget_keys(self, key_ids: Sequence[str]) -> None:
        await self._redis.hdel("cw:keys", *key_ids)
