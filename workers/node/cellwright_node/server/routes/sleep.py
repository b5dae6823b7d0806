"""The plane's calls that take a session off this node, and bring one onto it."""

import asyncio

from aiohttp import web
from pydantic import ValidationError

from cellwright_node.server.routes.context import HOST, session_of
from cellwright_plumbing.transport import json_reply, read_body
from cellwright_protocol.nodes import Sleep, Waking
from cellwright_protocol.segments import SegmentReader, SegmentRequest
from cellwright_wire.problems import invalid_request

routes = web.RouteTableDef()


@routes.post("/sessions/{id}/sleep")
async def sleep(request: web.Request) -> web.Response:
    session, order = session_of(request), await read_body(request, Sleep)
    return json_reply(await session.sleep(order))


@routes.post("/sessions/{id}/segment")
async def segment(request: web.Request) -> web.StreamResponse:
    session, wanted = session_of(request), await read_body(request, SegmentRequest)
    chunks = await session.segment(wanted.start)
    response = web.StreamResponse()
    await response.prepare(request)
    while chunk := await asyncio.to_thread(next, chunks, b""):
        await response.write(chunk)
    return response


@routes.put("/sessions/{id}/wake")
async def wake(request: web.Request) -> web.Response:
    reader = SegmentReader(request.content.iter_any())
    try:
        waking = Waking.model_validate_json(await reader.text())
    except ValidationError as error:
        raise invalid_request(error) from None
    await request.app[HOST].allocate(waking, reader)
    return web.Response(status=204)


@routes.delete("/sessions/{id}/copy")
async def discard(request: web.Request) -> web.Response:
    """For a placement whose folder the plane has taken, or has given up."""
    await request.app[HOST].release(session_of(request).id, discard=True)
    return web.Response(status=204)
