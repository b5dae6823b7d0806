"""A live session's uploads and downloads."""

from collections.abc import AsyncIterator

from aiohttp import BodyPartReader, web
from aiohttp.http import HttpProcessingError

from cellwright_node.server.routes.context import serving
from cellwright_node.session.services import Services
from cellwright_plumbing.transport import json_reply
from cellwright_wire.base import Listing
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.results import File

routes = web.RouteTableDef()

_HOW = "Send multipart/form-data, with the file and its name in the field `file`."


@routes.post("/sessions/{id}/files")
async def upload(request: web.Request) -> web.Response:
    with serving(request) as session:
        return json_reply(await receive_upload(request, session))


async def receive_upload(request: web.Request, session: Services) -> File:
    if request.content_type != "multipart/form-data":
        raise INVALID_REQUEST(_HOW)
    try:
        part = await (await request.multipart()).next()
        if not isinstance(part, BodyPartReader) or part.name != "file" or part.filename is None:
            raise INVALID_REQUEST(_HOW)
        # Browsers and HTTP clients write a quote in a file's name this way.
        name, key = part.filename.replace("%22", '"'), request.headers.get("Idempotency-Key")
        file = await session.engine.files.receive(name, _chunks(part), key)
    except (ValueError, AssertionError, HttpProcessingError, ConnectionError):
        raise INVALID_REQUEST(f"The body is malformed or cut short. {_HOW}") from None
    session.engine.tabs.events.emit("upload", file.model_dump())
    return file


async def _chunks(part: BodyPartReader) -> AsyncIterator[bytes]:
    while not part.at_eof():
        yield await part.read_chunk(2**18)


@routes.get("/sessions/{id}/files")
async def listing(request: web.Request) -> web.Response:
    with serving(request) as session:
        return json_reply(Listing[File](data=list(session.engine.files.all.values())))


@routes.get("/sessions/{id}/files/{file_id}/record")
async def record(request: web.Request) -> web.Response:
    with serving(request) as session:
        return json_reply(session.engine.files.complete(request.match_info["file_id"]))


@routes.get("/sessions/{id}/files/{file_id}")
async def contents(request: web.Request) -> web.StreamResponse:
    with serving(request) as session:
        files = session.engine.files
        return web.FileResponse(files.path(files.complete(request.match_info["file_id"])))
