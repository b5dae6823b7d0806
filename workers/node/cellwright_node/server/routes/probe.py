"""Lets `cellwright doctor` have this node load a page."""

from contextlib import suppress

from aiohttp import web

from cellwright_node.browsers.runtimes.base import RuntimeUnusableError
from cellwright_node.server.routes.context import HOST
from cellwright_node.server.routes.lifecycle import health

routes = web.RouteTableDef()


@routes.post("/probe")
async def probe(request: web.Request) -> web.StreamResponse:
    with suppress(RuntimeUnusableError):  # The node's health then has it.
        await request.app[HOST].pool.probe()
    return await health(request)
