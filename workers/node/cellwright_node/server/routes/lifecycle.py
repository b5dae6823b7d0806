"""The plane's calls that start and end sessions."""

from aiohttp import web

from cellwright_node.server.routes.context import HEARTBEATS, HOST, session_of
from cellwright_node.session.lifecycle import State
from cellwright_plumbing.transport import json_reply, read_body
from cellwright_protocol.nodes import Allocation, NodeHealth, SessionState, Stop
from cellwright_wire.sessions import NODE_UNAVAILABLE, EndReason

routes = web.RouteTableDef()


@routes.get("/health")
async def health(request: web.Request) -> web.Response:
    host = request.app[HOST]
    return json_reply(
        NodeHealth(
            registered=request.app[HEARTBEATS].registered,
            sessions=len(host.in_state(State.WAITING, State.SERVING, State.STOPPING)),
            warm=len(host.pool.warm),
            error=host.pool.last_error,
        )
    )


@routes.put("/sessions/{id}")
async def allocate(request: web.Request) -> web.Response:
    await request.app[HOST].allocate(await read_body(request, Allocation))
    return web.Response(status=204)


@routes.get("/sessions/{id}")
async def state(request: web.Request) -> web.Response:
    session = session_of(request)
    if session.state is State.STOPPING:  # It may be saving a profile, which its next session has to see.
        await session.stop(EndReason.CLOSED)
    return json_reply(SessionState(outcome=session.outcome, restrictions=session.journal.restrictions.get()))


@routes.post("/sessions/{id}/stop")
async def stop(request: web.Request) -> web.Response:
    session, order = session_of(request), await read_body(request, Stop)
    if session.state is State.WAITING and session.spec.options.saves_profile:
        raise NODE_UNAVAILABLE("The node has just restarted, and needs this session's key to save its profile.")
    session.stop_was_asked = True
    return json_reply(await session.stop(order.reason))


@routes.delete("/sessions/{id}")
async def release(request: web.Request) -> web.Response:
    """It does not wait, since a large bundle takes a while to pack. A failure is put right by the next heartbeat."""
    request.app[HOST].release(request.match_info["id"])
    return web.Response(status=204)
