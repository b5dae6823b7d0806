"""What routines need of a session: their targets, their outcomes, and a person's lesson."""

from aiohttp import web

from cellwright_node.page.read.match import find_again
from cellwright_node.page.read.outcome import last_outcome, read_outcome
from cellwright_node.server.routes.context import serving, session_of
from cellwright_plumbing.transport import json_reply, read_body
from cellwright_protocol.matching import Look, Search
from cellwright_wire.errors import CONFLICT
from cellwright_wire.routines import Teaching

routes = web.RouteTableDef()


@routes.post("/sessions/{id}/match")
async def match(request: web.Request) -> web.Response:
    search = await read_body(request, Search)
    with serving(request) as session:
        engine = session.engine
        return json_reply(await engine.read(lambda tab: find_again(tab, engine.refs, search), search.tab))


@routes.post("/sessions/{id}/outcome")
async def outcome(request: web.Request) -> web.Response:
    look = await read_body(request, Look)
    with serving(request) as session:
        engine = session.engine
        if (tab := await engine.tabs.current(look.tab)).dialog:
            found = last_outcome(tab, engine.network)
        else:
            found = await engine.read(lambda tab: read_outcome(tab, engine.network, look), look.tab)
        # As in the recording, from which the checks were made.
        return web.json_response(engine.tabs.passwords.json(found.model_dump()))


@routes.get("/sessions/{id}/teaching")
async def get_teaching(request: web.Request) -> web.Response:
    return json_reply(session_of(request).services().teacher.state)


@routes.put("/sessions/{id}/teaching")
async def set_teaching(request: web.Request) -> web.Response:
    wanted = await read_body(request, Teaching)
    with serving(request) as session:
        holder = session.live.controls.current and session.live.controls.current.holder
        if wanted.recording and holder != request.query["holder"]:
            raise CONFLICT("Take over this browser first. Only the person in control can record what they do.")
        return json_reply(await session.teacher.change(wanted))
