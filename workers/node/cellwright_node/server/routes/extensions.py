"""The plane sends a session's extensions before it allocates the session."""

from aiohttp import web

from cellwright_node.server.routes.context import HOST
from cellwright_wire.errors import NOT_FOUND

routes = web.RouteTableDef()

_UPLOAD = "/extensions/{extension_id:ext_[0-9a-f]+}/{upload_id:upl_[0-9a-f]+}"


@routes.post(f"{_UPLOAD}/keep")
async def keep(request: web.Request) -> web.Response:
    if not request.app[HOST].extensions.keep(**request.match_info):
        raise NOT_FOUND("This node does not have that upload.")
    return web.Response(status=204)


@routes.put(_UPLOAD)
async def receive(request: web.Request) -> web.Response:
    await request.app[HOST].extensions.receive(**request.match_info, chunks=request.content.iter_any())
    return web.Response(status=204)
