"""Placement and concurrency limits. Each change is one Lua script, so no two creates can take the same slot.

cw:slots:workspace:ID, cw:slots:node:ID   sorted set   session id, scored by when its lease lapses
cw:pool:NAME                              sorted set   node id, scored by its free slots
cw:alive:ID                               string       present while the node's heartbeats are on time
cw:ready                                  string       present once all this has been built from SQL
"""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum
from typing import NamedTuple

from redis.asyncio import Redis

from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.routing.directory import ROUTE_GRACE

_LEASE_S = 60

_COMMON = """
local now = tonumber(redis.call('TIME')[1])

local function used(key)
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now)
  return redis.call('ZCARD', key)
end

local function rank(id)
  local record = redis.call('HGET', 'cw:nodes', id)
  if not record then return end
  local node = cjson.decode(record)
  local free = node.capacity - used('cw:slots:node:' .. id)
  for _, pool in ipairs(node.pools) do redis.call('ZADD', 'cw:pool:' .. pool, free, id) end
end

local function hold(session, workspace, node, lapses)
  redis.call('ZADD', 'cw:slots:workspace:' .. workspace, lapses, session)
  redis.call('ZADD', 'cw:slots:node:' .. node, lapses, session)
end

local function route(session, workspace, node, lapses)
  hold(session, workspace, node, lapses)
  redis.call('SET', 'cw:route:' .. session, workspace .. ' ' .. node, 'EXAT', lapses)
end
"""

_RESERVE = """
local session, workspace, limit, pool, lease = ARGV[1], ARGV[2], tonumber(ARGV[3]), 'cw:pool:' .. ARGV[4], ARGV[5]
if redis.call('EXISTS', 'cw:ready') == 0 then return 0 end
if limit >= 0 and used('cw:slots:workspace:' .. workspace) >= limit then return 1 end
local skip = {}
for i = 6, #ARGV do skip[ARGV[i]] = true end
local place = 0
while true do
  local best = redis.call('ZREVRANGE', pool, place, place)[1]
  if not best then return place == 0 and 3 or 2 end
  local record = redis.call('HGET', 'cw:nodes', best)
  if not record or redis.call('EXISTS', 'cw:alive:' .. best) == 0 then
    redis.call('ZREM', pool, best)
  elseif skip[best] then
    place = place + 1
  elseif tonumber(redis.call('ZSCORE', pool, best)) < 1 then
    return 2
  else
    hold(session, workspace, best, now + lease)
    rank(best)
    return record
  end
end
"""

_CONFIRM = """
if not redis.call('ZSCORE', 'cw:slots:workspace:' .. ARGV[2], ARGV[1]) then return 0 end
route(ARGV[1], ARGV[2], ARGV[3], ARGV[4])
return 1
"""

_RESTORE = """
for i = 1, #ARGV, 4 do route(ARGV[i], ARGV[i + 1], ARGV[i + 2], ARGV[i + 3]) end
"""

_RELEASE = """
redis.call('DEL', 'cw:route:' .. ARGV[1])
redis.call('ZREM', 'cw:slots:workspace:' .. ARGV[2], ARGV[1])
if redis.call('ZREM', 'cw:slots:node:' .. ARGV[3], ARGV[1]) == 1 then rank(ARGV[3]) end
"""

_REGISTER = """
local id, record, alive_ms = ARGV[1], ARGV[2], tonumber(ARGV[3])
local before = redis.call('HGET', 'cw:nodes', id)
if before and before ~= record then
  for _, pool in ipairs(cjson.decode(before).pools) do redis.call('ZREM', 'cw:pool:' .. pool, id) end
end
redis.call('HSET', 'cw:nodes', id, record)
if alive_ms > 0 then
  redis.call('SET', 'cw:alive:' .. id, 1, 'PX', alive_ms)
  rank(id)
end
return redis.call('EXISTS', 'cw:ready')
"""


class Refusal(Enum):
    REBUILDING = 0
    WORKSPACE_FULL = 1
    NODES_FULL = 2
    NO_NODES = 3


class Slot(NamedTuple):
    session_id: str
    workspace_id: str
    node_id: str
    expires_at: datetime

    def arguments(self) -> list[str | int]:
        return [self.session_id, self.workspace_id, self.node_id, int((self.expires_at + ROUTE_GRACE).timestamp())]


class Slots:
    def __init__(self, redis: Redis) -> None:
        self._reserve, self._confirm, self._restore, self._release, self._register = (
            redis.register_script(_COMMON + body) for body in (_RESERVE, _CONFIRM, _RESTORE, _RELEASE, _REGISTER)
        )

    async def reserve(
        self, session_id: str, workspace_id: str, limit: int | None, pool: str, skip: Iterable[str] = ()
    ) -> Node | Refusal:
        """Leases a slot of the workspace together with one on the pool's emptiest node."""
        answer = await self._reserve(
            args=[session_id, workspace_id, -1 if limit is None else limit, pool, _LEASE_S, *skip]
        )
        return Refusal(answer) if isinstance(answer, int) else Node.parse(answer)

    async def confirm(self, slot: Slot) -> bool:
        """Extends a lease to the session's whole life, and adds its route. False if Redis lost the lease."""
        return bool(await self._confirm(args=slot.arguments()))

    async def restore(self, slots: Iterable[Slot]) -> None:
        await self._restore(args=[argument for slot in slots for argument in slot.arguments()])

    async def release(self, slot: Slot) -> None:
        """Frees both slots and drops the route."""
        await self._release(args=slot.arguments())

    async def register(self, node: Node, alive_s: float) -> bool:
        """Offers the node for placement for `alive_s`. Returns whether the slots are built."""
        return bool(await self._register(args=[node.id, node.model_dump_json(), int(alive_s * 1000)]))
