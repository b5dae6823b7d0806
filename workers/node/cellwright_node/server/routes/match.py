"""Finding a routine's target."""

from aiohttp import web

from cellwright_node.page.read.match import find_again
from cellwright_node.server.routes.context import serving
from cellwright_plumbing.transport import json_reply, read_body
from cellwright_protocol.matching import Search

routes = web.RouteTableDef()


@routes.post("/sessions/{id}/match")
async def match(request: web.Request) -> web.Response:
    search = await read_body(request, Search)
    with serving(request) as session:
        engine = session.engine
        return json_reply(await engine.read(lambda tab: find_again(tab, engine.refs, search), search.tab))
