"""Acting on a session's pages, and reading them."""

from aiohttp import web

from cellwright_node.routes.context import serving
from cellwright_wire.actions import Batch
from cellwright_wire.transport import read_body

routes = web.RouteTableDef()


@routes.post("/sessions/{id}/actions")
async def actions(request: web.Request) -> web.Response:
    batch = await read_body(request, Batch)
    with serving(request) as session:
        step = await session.steps.run(batch, request.headers.get("Idempotency-Key"))
    return web.Response(body=step, content_type="application/json")
