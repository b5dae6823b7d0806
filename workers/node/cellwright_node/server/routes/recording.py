"""Reading what has been recorded of a session that is still on this node. It does not count as activity."""

from collections.abc import Iterator
from contextlib import contextmanager

from aiohttp import web

from cellwright_node.server.routes.context import session_of
from cellwright_node.session.lifecycle import Session, State
from cellwright_plumbing.transport import read_body
from cellwright_protocol.nodes import UNKNOWN_SESSION
from cellwright_protocol.states import LATEST
from cellwright_wire.recordings import EventQuery
from cellwright_wire.sessions import NODE_UNAVAILABLE

routes = web.RouteTableDef()


@contextmanager
def _recorded(request: web.Request) -> Iterator[Session]:
    try:
        yield session_of(request)
    except FileNotFoundError:
        raise UNKNOWN_SESSION("The session's recording has just gone into the spool.") from None


@routes.post("/sessions/{id}/recording/events")
async def events(request: web.Request) -> web.Response:
    query = await read_body(request, EventQuery)
    with _recorded(request) as session:
        if session.outcome:
            await session.recorder.finish(session.outcome)
        return web.Response(body=await session.recorder.recording.events.read(query))


@routes.get(r"/sessions/{id}/recording/pictures/{name:(steps|frames)/\d+}")
async def picture(request: web.Request) -> web.Response:
    """Empty if there is none."""
    with _recorded(request) as session:
        return web.Response(body=await session.recorder.picture(request.match_info["name"]))


@routes.get("/sessions/{id}/recording/states/{name}")
async def state(request: web.Request) -> web.Response:
    """Empty if there is none."""
    name = request.match_info["name"]
    with _recorded(request) as session:
        if name == LATEST and session.state is State.WAITING:
            raise NODE_UNAVAILABLE("The node has just restarted, and is taking this session back. Try again shortly.")
        return web.Response(body=await session.recorder.state(name))


@routes.get("/sessions/{id}/recording/files")
async def downloads(request: web.Request) -> web.Response:
    return web.json_response([record.model_dump() for record, _ in session_of(request).downloads])
