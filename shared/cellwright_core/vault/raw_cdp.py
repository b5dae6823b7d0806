"""Outside a cell, raw CDP can read the host's files, and so the vault's. A workspace cannot have both."""

import asyncio
from contextlib import suppress

from sqlalchemy import Connection, select

from cellwright_core.nodes.records import Node
from cellwright_core.nodes.registry import find_node
from cellwright_core.plane import Plane
from cellwright_core.sessions.routes import Route
from cellwright_core.sessions.tables import is_live, sessions
from cellwright_core.vault.rows import has_credentials
from cellwright_wire.errors import CellwrightError
from cellwright_wire.sessions import CDP_NOT_ALLOWED

REFUSAL = (
    "Raw CDP could reach this workspace's vault, because the node runs browsers outside cells. "
    "Use --runtime docker, or have the operator pass --trust-cdp."
)


def is_exposed(node: Node) -> bool:
    return node.mode == "self" and not node.trust_cdp


async def require_no_vault(route: Route) -> None:
    """The workspace's first credential may be newer than the session."""
    if is_exposed(route.node) and await route.plane.db.read(has_credentials, route.caller.workspace_id):
        raise CDP_NOT_ALLOWED(REFUSAL)


async def withdraw_raw_cdp(plane: Plane, workspace_id: str) -> None:
    """Drops the clients that are connected already."""

    async def drop(session_id: str, node: Node) -> None:
        with suppress(CellwrightError):  # A node that is away has lost its sockets.
            await plane.nodes.call(node, "DELETE", f"/sessions/{session_id}/cdp", timeout_s=5)

    await asyncio.gather(*(drop(*found) for found in await plane.db.write(_refuse, workspace_id)))


def _refuse(conn: Connection, workspace_id: str) -> list[tuple[str, Node]]:
    offered = (sessions.c.workspace_id == workspace_id) & is_live & sessions.c.cdp_refusal.is_(None)
    found: list[tuple[str, Node]] = []
    for node_id in conn.scalars(select(sessions.c.node_id).where(offered).distinct()).all():
        if (node := find_node(conn, node_id)) and is_exposed(node):
            refusing = sessions.update().where(offered, sessions.c.node_id == node_id).values(cdp_refusal=REFUSAL)
            found += [(session_id, node) for session_id in conn.scalars(refusing.returning(sessions.c.id))]
    return found
