"""Declares a node lost once it has been silent for the set time, all of it while this replica was healthy."""

import asyncio
import time
from contextlib import suppress
from datetime import datetime, timedelta

import structlog
from sqlalchemy import Connection, select

from cellwright_core.domains.nodes.repository import known_nodes
from cellwright_core.domains.nodes.tables import nodes
from cellwright_core.domains.sessions.repository import SessionRow, live_sessions_on
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.plane import Plane
from cellwright_core.workflows.sessions.close import mark_lost
from cellwright_wire.errors import NOT_FOUND, CellwrightError

log = structlog.get_logger()

_PROBE_S = 2


class LossWatch:
    """Runs in replicas, not in jobs workers: silence means nothing while no replica is there to hear."""

    def __init__(self, plane: Plane) -> None:
        self._plane = plane
        self._interval_s = plane.settings.heartbeat_interval_s
        self._healthy_since = self._checked_at = time.monotonic()
        plane.background.every(self._interval_s, self._check)

    async def _check(self) -> None:
        patience_s = self._plane.settings.node_lost_after_s
        try:
            silent = await self._plane.db.read(known_nodes, silent_since=now() - timedelta(seconds=patience_s))
        except Exception:
            self._healthy_since = time.monotonic()
            raise
        if time.monotonic() - self._checked_at > 3 * self._interval_s + _PROBE_S:  # We were paused, or starved.
            self._healthy_since = time.monotonic()
        if time.monotonic() - self._healthy_since >= patience_s:
            await asyncio.gather(*(self._confirm(node, heard_at) for node, heard_at in silent))
        self._checked_at = time.monotonic()

    async def _confirm(self, node: Node, heard_at: datetime) -> None:
        # A node that answers us is not lost. Only its way to us is down, such as the load balancer.
        with suppress(CellwrightError):
            await self._plane.nodes.call(node, "GET", "/health", timeout_s=_PROBE_S)
            return
        await declare_lost(self._plane, node.id, heard_at)


async def declare_lost(plane: Plane, node_id: str, heard_at: datetime) -> None:
    """Ends the placements on the node as of its last heartbeat, unless a later one has come."""
    for row in await plane.db.write(_mark_lost, node_id, heard_at):
        await plane.slots.release(row.slot)
    await plane.redis.hdel("cw:nodes", node_id)


async def remove_node(plane: Plane, node_id: str, *, revoke: bool) -> None:
    """The operator's word that a node is gone. Unless it is revoked, its next heartbeat brings it back."""
    await declare_lost(plane, node_id, await plane.db.write(_last_heard, node_id, revoke))


def _last_heard(conn: Connection, node_id: str, revoke: bool) -> datetime:
    heard_at: datetime | None = conn.scalar(select(nodes.c.heard_at).where(nodes.c.id == node_id))
    if heard_at is None:
        raise NOT_FOUND(f"No node {node_id} has ever registered.")
    if revoke:
        conn.execute(nodes.update().where(nodes.c.id == node_id).values(revoked_at=now()))
    return heard_at


def _mark_lost(conn: Connection, node_id: str, heard_at: datetime) -> list[SessionRow]:
    unheard = (nodes.c.id == node_id) & (nodes.c.heard_at <= heard_at) & nodes.c.lost_at.is_(None)
    if not conn.execute(nodes.update().where(unheard).values(lost_at=now())).rowcount:
        return []
    rows = live_sessions_on(conn, node_id)
    log.warning("node lost", node=node_id, sessions=len(rows))
    for row in rows:
        mark_lost(conn, row, heard_at)
    return rows
