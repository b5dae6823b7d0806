"""Lets a raw CDP client give an upload to a page by its name."""

from aiohttp import web

from cellwright_node.server.routes.context import serving

routes = web.RouteTableDef()


@routes.post("/sessions/{id}/files/{file_id}/name")
async def offer_by_name(request: web.Request) -> web.Response:
    with serving(request) as session:
        session.engine.files.offer_by_name(request.match_info["file_id"])
    return web.Response(status=204)
