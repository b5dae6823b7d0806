"""Draining is a file, so that it outlasts a restart."""

from aiohttp import web

from cellwright_node.server.routes.context import HOST

routes = web.RouteTableDef()


@routes.put("/draining")
@routes.delete("/draining")
async def set_draining(request: web.Request) -> web.Response:
    host = request.app[HOST]
    host.draining = request.method == "PUT"
    if host.draining:
        host.settings.drain_file.touch()
    else:
        host.settings.drain_file.unlink(missing_ok=True)
    host.news.set()
    return web.Response(status=204)
