"""Lets a raw CDP client give an upload to a page by its name."""

from aiohttp import web

from cellwright_node.server.routes.context import serving
from cellwright_plumbing.disk import needing_room

routes = web.RouteTableDef()


@routes.post("/sessions/{id}/files/{file_id}/name")
async def offer_by_name(request: web.Request) -> web.Response:
    """`session/cdp_commands.py` turns `/tmp/.uploads/NAME` into this path. Of two with one name, the later holds."""
    with serving(request) as session, needing_room("the file was not given to the browser"):
        files, folder = session.engine.files, session.context.exchange.uploads / "named"
        file = files.complete(request.match_info["file_id"])
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
        files.path(file).chmod(0o644)
        (folder / file.name).unlink(missing_ok=True)
        (folder / file.name).hardlink_to(files.path(file))
    return web.Response(status=204)
