"""Builds routes, slots and the node registry from SQL, whenever Redis starts empty or from an old snapshot."""

import secrets

import structlog
from sqlalchemy import Connection, select

from cellwright_core.domains.nodes.repository import alive_seconds, known_nodes
from cellwright_core.domains.sessions.tables import is_live, sessions
from cellwright_core.infra.routing.slots import Slot
from cellwright_core.plane import Plane

log = structlog.get_logger()
_BATCH = 1000

# Without our lock, Redis was flushed again meanwhile, and a part of what we wrote is gone.
_FINISH = """
if redis.call('GET', 'cw:rebuilding') == ARGV[1] then
  redis.call('DEL', 'cw:rebuilding')
  redis.call('SET', 'cw:ready', 1)
end
"""
_BEGIN = """
return redis.call('EXISTS', 'cw:ready') == 0 and redis.call('SET', 'cw:rebuilding', ARGV[1], 'NX', 'EX', 5) and 1 or 0
"""


async def rebuild_routing(plane: Plane) -> None:
    """Does nothing if it is built, or if another process is building it."""
    redis, token = plane.redis, secrets.token_hex(8)
    if not await redis.eval(_BEGIN, 0, token):
        return
    for pattern in ("cw:slots:*", "cw:pool:*"):
        if stale := [key async for key in redis.scan_iter(pattern, count=10_000)]:
            await redis.unlink(*stale)

    slots = await plane.db.read(_live_slots)
    for start in range(0, len(slots), _BATCH):
        await plane.slots.restore(slots[start : start + _BATCH])
        await redis.expire("cw:rebuilding", 5)
    # A placement that ended just now may have freed its slot before we restored it.
    still_live = {slot.name for slot in await plane.db.read(_live_slots)}
    for ended in (slot for slot in slots if slot.name not in still_live):
        await plane.slots.release(ended)
    for node, heard_at in await plane.db.read(known_nodes):
        await plane.slots.register(node, alive_seconds(plane.settings, heard_at))

    await redis.eval(_FINISH, 0, token)
    log.info("routing rebuilt", sessions=len(slots))


def _live_slots(conn: Connection) -> list[Slot]:
    column = sessions.c
    query = select(column.id, column.workspace_id, column.node_id, column.expires_at, column.placement)
    traits = (column.options["durable"].as_boolean(), column.options["tier"].as_string(), column.slept_at)
    return [
        Slot._make([*row[:5], bool(row[5]), row[6] == "shared", row[7] is None])
        for row in conn.execute(query.add_columns(*traits).where(is_live))
    ]
