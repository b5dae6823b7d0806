"""Placement and concurrency limits. Each change is one Lua script, so no two creates can take the same slot.

cw:slots:workspace:ID, cw:slots:node:ID   sorted set   a placement's name, scored by when its lease lapses
cw:slots:shared:ID                        sorted set   the same for the node's shared tier, which weighs less
cw:pool:NAME                              sorted set   node id, scored by its free slots
cw:alive:ID                               string       present while the node's heartbeats are on time
cw:ready                                  string       present once all this has been built from SQL
"""

from collections.abc import Iterable
from datetime import datetime
from enum import Enum
from typing import Any, NamedTuple

from redis.asyncio import Redis

from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.routing.directory import ROUTE_GRACE
from cellwright_protocol.nodes import SHARED_WEIGHT

_LEASE_S = 60

_COMMON = (
    f"local shared_weight = {SHARED_WEIGHT}"
    + """
local now = tonumber(redis.call('TIME')[1])

local function used(key)
  redis.call('ZREMRANGEBYSCORE', key, '-inf', now)
  return redis.call('ZCARD', key)
end

local function rank(id)
  local record = redis.call('HGET', 'cw:nodes', id)
  if not record then return end
  local node = cjson.decode(record)
  local free = node.capacity - used('cw:slots:node:' .. id) - shared_weight * used('cw:slots:shared:' .. id)
  for _, pool in ipairs(node.pools) do redis.call('ZADD', 'cw:pool:' .. pool, free, id) end
end

local function hold(name, workspace, node, kind, lapses)
  redis.call('ZADD', 'cw:slots:workspace:' .. workspace, lapses, name)
  redis.call('ZADD', 'cw:slots:' .. kind .. ':' .. node, lapses, name)
end

local function route(name, workspace, node, kind, lapses, session, value)
  hold(name, workspace, node, kind, lapses)
  if value ~= '' then redis.call('SET', 'cw:route:' .. session, value, 'EXAT', lapses) end
end
"""
)

_RESERVE = """
local name, workspace, limit, pool, lease = ARGV[1], ARGV[2], tonumber(ARGV[3]), 'cw:pool:' .. ARGV[4], ARGV[5]
local kind = ARGV[6]
if redis.call('EXISTS', 'cw:ready') == 0 then return 0 end
if limit >= 0 and used('cw:slots:workspace:' .. workspace) >= limit
    and not redis.call('ZSCORE', 'cw:slots:workspace:' .. workspace, name) then
  return 1
end
local skip = {}
for i = 7, #ARGV do skip[ARGV[i]] = true end
local place = 0
while true do
  local best = redis.call('ZREVRANGE', pool, place, place)[1]
  if not best then return place == 0 and 3 or 2 end
  local record = redis.call('HGET', 'cw:nodes', best)
  if not record or redis.call('EXISTS', 'cw:alive:' .. best) == 0 then
    redis.call('ZREM', pool, best)
  elseif skip[best] then
    place = place + 1
  elseif tonumber(redis.call('ZSCORE', pool, best)) < (kind == 'shared' and shared_weight or 1) then
    return 2
  else
    hold(name, workspace, best, kind, now + lease)
    rank(best)
    return record
  end
end
"""

_CONFIRM = """
if not redis.call('ZSCORE', 'cw:slots:workspace:' .. ARGV[2], ARGV[1]) then return 0 end
route(unpack(ARGV))
return 1
"""

_RESTORE = """
for i = 1, #ARGV, 7 do route(unpack(ARGV, i, i + 6)) end
"""

_RELEASE = """
local name, workspace, node, key, placement = ARGV[1], ARGV[2], ARGV[3], 'cw:route:' .. ARGV[4], ARGV[5]
if (string.match(redis.call('GET', key) or '', '%S+ %S+ (%d+)') or '1') == placement then redis.call('DEL', key) end
redis.call('ZREM', 'cw:slots:workspace:' .. workspace, name)
if redis.call('ZREM', 'cw:slots:node:' .. node, name) + redis.call('ZREM', 'cw:slots:shared:' .. node, name) > 0 then
  rank(node)
end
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
    placement: int = 1
    durable: bool = False
    shared: bool = False
    routed: bool = True
    """False while the session wakes, when it holds the slot but must get no call."""

    @property
    def name(self) -> str:
        """Each placement has its own, so that the end of one cannot free the next one's slot."""
        return self.session_id if self.placement == 1 else f"{self.session_id}/{self.placement}"

    def arguments(self) -> list[str | int]:
        route = f"{self.workspace_id} {self.node_id} {self.placement} {int(self.durable)}" * self.routed
        lapses = int((self.expires_at + ROUTE_GRACE).timestamp())
        return [self.name, self.workspace_id, self.node_id, _kind(shared=self.shared), lapses, self.session_id, route]


def _kind(*, shared: bool) -> str:
    return "shared" if shared else "node"


class Slots:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._reserve, self._confirm, self._restore, self._release, self._register = (
            redis.register_script(_COMMON + body) for body in (_RESERVE, _CONFIRM, _RESTORE, _RELEASE, _REGISTER)
        )

    async def reserve(
        self,
        name: str,
        workspace_id: str,
        limit: int | None,
        pool: str,
        skip: Iterable[str] = (),
        *,
        shared: bool = False,
    ) -> Node | Refusal:
        """Leases a slot of the workspace together with one on the pool's emptiest node."""
        answer = await self._reserve(
            args=[name, workspace_id, -1 if limit is None else limit, pool, _LEASE_S, _kind(shared=shared), *skip]
        )
        return Refusal(answer) if isinstance(answer, int) else Node.parse(answer)

    async def confirm(self, slot: Slot) -> bool:
        """Extends a lease to the session's whole life, and adds its route. False if Redis lost the lease."""
        return bool(await self._confirm(args=slot.arguments()))

    async def restore(self, slots: Iterable[Slot]) -> None:
        await self._restore(args=[argument for slot in slots for argument in slot.arguments()])

    async def release(self, slot: Slot) -> None:
        """Frees both slots, and drops the route unless that is a later placement's."""
        await self._release(args=[slot.name, slot.workspace_id, slot.node_id, slot.session_id, slot.placement])

    async def free(self, pool: str) -> dict[str, float]:
        """The free slots of each node in the pool."""
        ranked: Any = await self._redis.zrange(f"cw:pool:{pool}", 0, -1, withscores=True)
        return {name.decode(): score for name, score in ranked}

    async def register(self, node: Node, alive_s: float) -> bool:
        """Offers the node for placement for `alive_s`. Returns whether the slots are built."""
        return bool(await self._register(args=[node.id, node.model_dump_json(), int(alive_s * 1000)]))
