"""Takes a node's heartbeat: registers it, and squares what it runs with what SQL says it should."""

import asyncio
from datetime import timedelta
from typing import NamedTuple

import structlog
from redis.exceptions import RedisError
from sqlalchemy import Connection, bindparam, select

from cellwright_core.domains.nodes.repository import alive_seconds, record_heartbeat
from cellwright_core.domains.recordings.repository import claim_bundles
from cellwright_core.domains.sessions.repository import load_session
from cellwright_core.domains.sessions.tables import is_live, sessions
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.rebuild import rebuild_routing
from cellwright_core.workflows.sessions.close import close_if_ended
from cellwright_core.workflows.sessions.create import abandon, secrets_for
from cellwright_plumbing.background import log_failure
from cellwright_plumbing.transport import require_private
from cellwright_protocol.nodes import Heartbeat, NodeBinding, Orders, SessionSecrets
from cellwright_wire.errors import FORBIDDEN, NotFoundError

log = structlog.get_logger()

_START_DEADLINE = timedelta(seconds=90)
_COUNT = sessions.update().where(sessions.c.id == bindparam("session_id"), sessions.c.status != "closed")


class _Expected(NamedTuple):
    id: str
    status: str


async def take_heartbeat(plane: Plane, binding: NodeBinding, beat: Heartbeat) -> Orders:
    if not plane.settings.allow_insecure_transport:
        try:
            require_private(binding.endpoint, allow_insecure=False)
        except ValueError as error:
            raise FORBIDDEN(str(error)) from None
    received_at = now()
    reported = beat.model_dump(include={"trust_cdp", "allow_upstream_proxy", "draining"})
    node = Node(**binding.model_dump() | reported | {"capacity": min(beat.capacity, binding.capacity or beat.capacity)})
    expected = await plane.db.write_unsynced(_record, node, beat)
    try:
        if not await plane.slots.register(node, alive_seconds(plane.settings, received_at)):
            await rebuild_routing(plane)
    except RedisError as error:
        log.warning("node not registered in Redis", node=node.id, error=str(error))

    live, adopted = set(beat.live), set(beat.adopted)
    resume: dict[str, SessionSecrets] = {}

    async def reconcile(session: _Expected) -> None:
        row = await plane.db.read(load_session, session.id)
        if row.status == "starting" and row.created_at < received_at - _START_DEADLINE:
            await abandon(plane, row)
        elif row.id in adopted:
            resume[row.id] = await secrets_for(plane, row)
        elif session.status != "starting":
            await close_if_ended(plane, row)

    # The beat may be older than a session that it lacks, so the node is asked again before one is closed.
    doubtful = [s for s in expected if s.id not in live or s.id in adopted or s.status == "starting"]
    for failure in await asyncio.gather(*map(reconcile, doubtful), return_exceptions=True):
        if failure is not None and not isinstance(failure, NotFoundError):
            log_failure("reconcile", failure)

    kill = sorted({*live, *beat.ended} - {session.id for session in expected})
    return Orders(interval_s=plane.settings.heartbeat_interval_s, kill=kill, resume=resume)


def _record(conn: Connection, node: Node, beat: Heartbeat) -> list[_Expected]:
    record_heartbeat(conn, node)
    if beat.spooled:
        claim_bundles(conn, node.id, beat.spooled)
    query = select(sessions.c.id, sessions.c.status).where(sessions.c.node_id == node.id, is_live)
    expected = [_Expected(*row) for row in conn.execute(query)]
    if counted := sorted(beat.counters.keys() & {session.id for session in expected}):
        conn.execute(_COUNT, [{"session_id": name, **beat.counters[name].model_dump()} for name in counted])
    return expected
