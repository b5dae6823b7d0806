"""Lets `cellwright doctor` have this node load a page."""

from contextlib import suppress

from aiohttp import web

from cellwright_node.routes.context import HOST
from cellwright_node.routes.lifecycle import health
from cellwright_node.runtimes.base import RuntimeUnusableError

routes = web.RouteTableDef()


@routes.post("/probe")
async def probe(request: web.Request) -> web.StreamResponse:
    with suppress(RuntimeUnusableError):  # The node's health then has it.
        await request.app[HOST].pool.probe()
    return await health(request)
