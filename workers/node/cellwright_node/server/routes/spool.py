"""The plane's calls that take bundles from the spool."""

from aiohttp import web

from cellwright_node.server.routes.context import HOST
from cellwright_plumbing.transport import json_reply, read_body
from cellwright_protocol.bundles import Ack, SpoolListing

routes = web.RouteTableDef()

_BUNDLE = "/spool/{id:ses_[0-9a-f]+}"


@routes.get("/spool")
async def listing(request: web.Request) -> web.Response:
    spool = request.app[HOST].spool
    return json_reply(SpoolListing(session_ids=await spool.run(spool.session_ids)))


@routes.post(f"{_BUNDLE}/publish")
async def publish(request: web.Request) -> web.Response:
    """The sidecar of a session that the plane has closed."""
    host, session_id = request.app[HOST], request.match_info["id"]
    await host.release(session_id)
    return json_reply(await host.spool.run(host.spool.get, session_id))


@routes.get(_BUNDLE)
async def read(request: web.Request) -> web.FileResponse:
    spool = request.app[HOST].spool
    ready = await spool.run(spool.get, request.match_info["id"])
    return web.FileResponse(spool.folder / ready.path, chunk_size=2**20)


@routes.post(f"{_BUNDLE}/check")
async def check(request: web.Request) -> web.Response:
    spool = request.app[HOST].spool
    await spool.run(spool.check, request.match_info["id"])
    return web.Response(status=204)


@routes.post(f"{_BUNDLE}/ack")
async def acknowledge(request: web.Request) -> web.Response:
    spool, ack = request.app[HOST].spool, await read_body(request, Ack)
    await spool.run(spool.acknowledge, request.match_info["id"], ack)
    return web.Response(status=204)
