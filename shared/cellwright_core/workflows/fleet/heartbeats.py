"""Takes a node's heartbeat: registers it, and squares what it runs with what SQL says it should."""

import asyncio
from collections.abc import Callable, Coroutine, Sequence
from datetime import timedelta
from functools import partial
from typing import Any, NamedTuple

import structlog
from redis.exceptions import RedisError
from sqlalchemy import Column, Connection, bindparam, select

from cellwright_core.domains.nodes.repository import alive_seconds, record_heartbeat
from cellwright_core.domains.recordings.repository import claim_bundles
from cellwright_core.domains.sessions.repository import load_session
from cellwright_core.domains.sessions.tables import is_live, sessions
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.allocation import secrets_for
from cellwright_core.workflows.placements.checkpoints import checkpoint
from cellwright_core.workflows.placements.rebuild import rebuild_routing
from cellwright_core.workflows.placements.turns import is_taken
from cellwright_core.workflows.placements.wake import undo_wake
from cellwright_core.workflows.sessions.close import close_if_ended
from cellwright_core.workflows.sessions.create import abandon
from cellwright_plumbing.background import log_failure
from cellwright_plumbing.transport import require_private
from cellwright_protocol.nodes import Heartbeat, NodeBinding, Orders, SessionSecrets
from cellwright_wire.errors import FORBIDDEN, NotFoundError
from cellwright_wire.ids import is_id

log = structlog.get_logger()

_START_DEADLINE = timedelta(seconds=90)
_COUNT = sessions.update().where(sessions.c.id == bindparam("session_id"), sessions.c.status != "closed")


class _Expected(NamedTuple):
    id: str
    status: str
    placement: int


async def take_heartbeat(plane: Plane, binding: NodeBinding, beat: Heartbeat) -> Orders:
    if not plane.settings.allow_insecure_transport:
        try:
            require_private(binding.endpoint, allow_insecure=False)
        except ValueError as error:
            raise FORBIDDEN(str(error)) from None
    received_at = now()
    reported = beat.model_dump(include={"trust_cdp", "allow_upstream_proxy", "draining", "load"})
    node = Node(**binding.model_dump() | reported | {"capacity": min(beat.capacity, binding.capacity or beat.capacity)})
    expected, elsewhere, changed = await plane.db.write_unsynced(_record, node, beat)
    try:
        if not await plane.slots.register(node, alive_seconds(plane.settings, received_at)):
            await rebuild_routing(plane)
    except RedisError as error:
        log.warning("node not registered in Redis", node=node.id, error=str(error))

    live, adopted, asleep = ({*named} - elsewhere for named in (beat.live, beat.adopted, beat.asleep))
    resume: dict[str, SessionSecrets] = {}

    async def reconcile(session: _Expected) -> None:
        row = await plane.db.read(load_session, session.id)
        if row.status == "starting" and row.created_at < received_at - _START_DEADLINE:
            await abandon(plane, row)
        elif (row.placement, row.node_id) != (session.placement, node.id):
            return
        elif row.status == "waking":
            if not await is_taken(plane, row.id):
                await undo_wake(plane, row)
        elif row.id in asleep:
            await _in_background(plane, row.id, lambda: close_if_ended(plane, row))
        elif row.id in adopted:
            resume[row.id] = await secrets_for(plane, row)
        elif session.status not in ("starting", "waking"):
            await close_if_ended(plane, row)

    # The beat may be older than a session that it lacks, so the node is asked again before one is closed.
    doubtful = [s for s in expected if s.id not in live or s.id in adopted or s.status in ("starting", "waking")]
    checkpoints = (_in_background(plane, name, partial(checkpoint, plane, name)) for name in changed)
    for failure in await asyncio.gather(*map(reconcile, doubtful), *checkpoints, return_exceptions=True):
        if failure is not None and not isinstance(failure, NotFoundError):
            log_failure("reconcile", failure)

    kill = sorted({*live, *beat.ended} - elsewhere - {session.id for session in expected})
    return Orders(interval_s=plane.settings.heartbeat_interval_s, kill=kill, discard=sorted(elsewhere), resume=resume)


async def _in_background(plane: Plane, session_id: str, work: Callable[[], Coroutine[Any, Any, object]]) -> None:
    """Taking a large folder outlasts a heartbeat. If someone is at it already, a later one will tell what is left."""
    if not await is_taken(plane, session_id):
        plane.background.spawn(work())


def _record(conn: Connection, node: Node, beat: Heartbeat) -> tuple[list[_Expected], set[str], list[str]]:
    """The sessions that should be there, those of which the node has an old copy, and those to checkpoint."""
    record_heartbeat(conn, node)
    if beat.spooled:
        claim_bundles(conn, node.id, beat.spooled)
    query = select(sessions.c.id, sessions.c.status, sessions.c.placement).where(sessions.c.node_id == node.id, is_live)
    expected = [_Expected(*row) for row in conn.execute(query)]
    current = {session.id for session in expected if session.placement == beat.placements.get(session.id, 1)}
    if counted := sorted(beat.counters.keys() & current):
        conn.execute(_COUNT, [{"session_id": name, **beat.counters[name].model_dump()} for name in counted])
    others = [session_id for session_id in {*beat.live, *beat.ended} - current if is_id(session_id)]
    elsewhere = {
        row.id
        for row in _rows(conn, others, sessions.c.node_id, sessions.c.placement)
        if (row.node_id, row.placement) != (node.id, beat.placements.get(row.id, 1))
    }
    mirrors = _rows(conn, sorted(beat.durable.keys() & current), sessions.c.mirror)
    changed = [row.id for row in mirrors if not row.mirror or sum(row.mirror[-1]["end"]) < beat.durable[row.id]]
    return expected, elsewhere, changed


def _rows(conn: Connection, session_ids: list[str], *columns: Column[Any]) -> Sequence[Any]:
    return (
        conn.execute(select(sessions.c.id, *columns).where(sessions.c.id.in_(session_ids))).all() if session_ids else []
    )
