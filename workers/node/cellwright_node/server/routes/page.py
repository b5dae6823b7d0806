"""Reading a session's pages."""

import asyncio
import base64

import orjson
from aiohttp import web

from cellwright_node.page.read.files import response_body
from cellwright_node.server.routes.context import serving
from cellwright_plumbing.transport import json_reply, read_body
from cellwright_protocol.holds import CALLER_HEADER
from cellwright_wire.bodies import BodyQuery
from cellwright_wire.reading import (
    SCALE_HEADER,
    ContentQuery,
    LogQuery,
    PdfQuery,
    ScreenshotQuery,
    SnapshotQuery,
)

routes = web.RouteTableDef()


@routes.post("/sessions/{id}/snapshot")
async def snapshot(request: web.Request) -> web.Response:
    query = await read_body(request, SnapshotQuery)
    with serving(request) as session:
        engine, reader = session.engine, request.headers.get(CALLER_HEADER, "")
        taken = await engine.read(lambda tab: engine.snapshots.for_reader(tab, reader, query), query.tab, query.ref)
        session.batches.seen.note(reader, taken.snapshot)
        return json_reply(engine.tell_of_wake(taken, reader))


@routes.post("/sessions/{id}/screenshot")
async def screenshot(request: web.Request) -> web.Response:
    query = await read_body(request, ScreenshotQuery)
    with serving(request) as session:
        engine = session.engine
        image, scale = await engine.read(lambda tab: engine.pictures.screenshot(tab, query), query.tab)
        engine.is_unseen = False
    body = await asyncio.to_thread(base64.b64decode, image)
    return web.Response(body=body, content_type=f"image/{query.format}", headers={SCALE_HEADER: f"{scale:.6g}"})


@routes.post("/sessions/{id}/pdf")
async def pdf(request: web.Request) -> web.Response:
    query = await read_body(request, PdfQuery)
    with serving(request) as session:
        engine = session.engine
        document = await engine.read(lambda tab: engine.pictures.pdf(tab, query), query.tab)
    return web.Response(body=document, content_type="application/pdf")


@routes.post("/sessions/{id}/content")
async def content(request: web.Request) -> web.Response:
    query = await read_body(request, ContentQuery)
    with serving(request) as session:
        engine = session.engine
        page = await engine.read(lambda tab: engine.contents.page(tab, query), query.tab)
        return json_reply(engine.tell_of_wake(page, request.headers.get(CALLER_HEADER, "")))


@routes.post(r"/sessions/{id}/network/{request:-?\d+}/body")
async def network_body(request: web.Request) -> web.Response:
    query, number = await read_body(request, BodyQuery), int(request.match_info["request"])
    with serving(request) as session:
        engine = session.engine
        return json_reply(await engine.read(lambda _: response_body(engine.tabs, engine.network, number, query)))


@routes.post("/sessions/{id}/{log:console|network}")
async def log(request: web.Request) -> web.Response:
    query = await read_body(request, LogQuery)
    with serving(request) as session:
        engine = session.engine
        page = (engine.console if request.match_info["log"] == "console" else engine.network).page(query)
    return web.Response(body=orjson.dumps(page), content_type="application/json")
