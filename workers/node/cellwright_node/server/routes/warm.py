"""Browsers that a caller asks for ahead of a burst."""

from aiohttp import web

from cellwright_node.server.routes.context import HOST
from cellwright_plumbing.transport import json_reply, read_body
from cellwright_protocol.nodes import WarmGrant, WarmRequest

routes = web.RouteTableDef()

_WAIT_S = 45


@routes.put("/warm")
async def warm(request: web.Request) -> web.Response:
    asked, pool = await read_body(request, WarmRequest), request.app[HOST].pool
    granted = pool.ask(asked.owner, asked.count, asked.for_s)
    if granted:
        await pool.until_warm(_WAIT_S)
    return json_reply(WarmGrant(granted=granted, ready=min(granted, len(pool.warm))))
