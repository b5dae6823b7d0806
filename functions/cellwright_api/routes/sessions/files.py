"""A session's uploads and downloads. Their bytes pass through a piece at a time."""

from collections.abc import AsyncIterator
from dataclasses import dataclass
from urllib.parse import quote

from litestar import Router, get, post
from litestar.openapi.spec import OpenAPIFormat, OpenAPIMediaType, OpenAPIType, Operation, RequestBody, Schema
from litestar.params import FromPath
from litestar.response import Stream

from cellwright_api.web.access import AnyRequest, IdempotencyKey, TheCaller, ThePlane, TheRoute, needs
from cellwright_core.workflows.recordings.files import offer_by_name, open_file, session_files
from cellwright_core.workflows.routing.routes import Route
from cellwright_plumbing.transport import read_capped
from cellwright_wire.actions import MAX_UPLOAD_BYTES
from cellwright_wire.base import Listing
from cellwright_wire.errors import TOO_LARGE
from cellwright_wire.results import File
from cellwright_wire.scopes import Scope

_FORM_OVERHEAD_BYTES = 2**16
_MAX_REPLY_BYTES = 2**20


@dataclass
class Upload(Operation):
    """The handler does not parse its body, so the document must be told of it."""

    def __post_init__(self) -> None:
        file = Schema(type=OpenAPIType.STRING, format=OpenAPIFormat.BINARY)
        form = Schema(type=OpenAPIType.OBJECT, properties={"file": file}, required=["file"])
        self.request_body = RequestBody({"multipart/form-data": OpenAPIMediaType(schema=form)}, required=True)


# The node counts the bytes as they come.
@post(opt=needs(Scope.SESSIONS_WRITE), request_max_body_size=None, operation_class=Upload)
async def upload_file(route: TheRoute, request: AnyRequest, idempotency_key: IdempotencyKey = None) -> File:
    """Stores a file, for the `upload` action to give to a page."""
    file = await pass_upload(route, "/files", request, idempotency_key)
    await offer_by_name(route, file)
    return file


async def pass_upload(route: Route, path: str, request: AnyRequest, idempotency_key: str | None) -> File:
    if (request.content_length or 0) > MAX_UPLOAD_BYTES + _FORM_OVERHEAD_BYTES:
        raise TOO_LARGE(f"An upload may have {MAX_UPLOAD_BYTES // 2**30} GiB.")
    headers = {"Content-Type": request.headers.get("content-type", "")}
    headers |= {"Idempotency-Key": idempotency_key} if idempotency_key else {}
    # Unlike a call, a stream has no limit on its whole time, which a large file on a slow line would pass.
    async with route.stream("POST", path, data=request.stream(), headers=headers) as response:
        return File.model_validate_json(await read_capped(response, _MAX_REPLY_BYTES))


@get()
async def list_files(plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Listing[File]:
    """Once the session has closed, only its complete downloads are kept."""
    return Listing(data=await session_files(plane, caller, session_id))


@get("/{file_id:str}", media_type="application/octet-stream")
async def get_file(plane: ThePlane, caller: TheCaller, session_id: FromPath[str], file_id: FromPath[str]) -> Stream:
    return attachment(*await open_file(plane, caller, session_id, file_id))


def attachment(file: File, chunks: AsyncIterator[bytes]) -> Stream:
    """A page chose these bytes, so no browser may ever show them on our origin."""
    headers = {
        "Content-Length": str(file.size),
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(file.name, safe='')}",
        "X-Content-Type-Options": "nosniff",
    }
    return Stream(chunks, media_type="application/octet-stream", headers=headers)


ROUTES = [
    Router(
        "/v1/sessions/{session_id:str}/files",
        route_handlers=[upload_file, list_files, get_file],
        tags=["files"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
