"""Has nodes start browsers ahead of a burst that a caller knows of."""

import asyncio
from contextlib import suppress
from datetime import timedelta

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.nodes.repository import alive_seconds, known_nodes
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.routing.slots import Refusal
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.allocation import explain_refusal
from cellwright_core.workflows.placements.terms import settle_terms
from cellwright_protocol.nodes import WarmGrant, WarmRequest
from cellwright_wire.errors import UnavailableError
from cellwright_wire.fleet import WarmBrowsers, WarmOptions
from cellwright_wire.sessions import SessionOptions


async def warm_browsers(plane: Plane, caller: Caller, asked: WarmOptions) -> WarmBrowsers:
    """They go to the nodes where the burst's sessions will be placed."""
    options = SessionOptions(region=asked.region)
    terms = await plane.db.read(settle_terms, caller.workspace_id, caller.key_id, options)
    known = await plane.db.read(known_nodes)
    nodes = [
        node for node, heard_at in known if terms.pool in node.pools and alive_seconds(plane.settings, heard_at) > 0
    ]
    if not nodes:
        raise explain_refusal(Refusal.NO_NODES, terms, None)
    free, shares = await plane.slots.free(terms.pool), dict.fromkeys((node.id for node in nodes), 0)
    for _ in range(min(asked.count, asked.count if terms.concurrency is None else terms.concurrency)):
        shares[max(shares, key=lambda name: (free.get(name, 0) - shares[name], name))] += 1
    expires_at = now() + timedelta(seconds=asked.for_s)

    async def ask(node: Node) -> WarmGrant:
        request = WarmRequest(owner=caller.workspace_id, count=shares[node.id], for_s=asked.for_s)
        with suppress(UnavailableError):
            return WarmGrant.model_validate_json(await plane.nodes.call(node, "PUT", "/warm", request, timeout_s=60))
        return WarmGrant(granted=0, ready=0)

    grants = await asyncio.gather(*map(ask, nodes))
    granted, ready = sum(grant.granted for grant in grants), sum(grant.ready for grant in grants)
    return WarmBrowsers(granted=granted, ready=ready, expires_at=expires_at)
