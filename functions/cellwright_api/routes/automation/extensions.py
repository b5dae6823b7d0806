"""A workspace's browser extensions."""

from dataclasses import dataclass
from typing import Any

from litestar import Response, Router, delete, get, post
from litestar.datastructures import UploadFile
from litestar.openapi.spec import OpenAPIFormat, OpenAPIMediaType, OpenAPIType, Operation, RequestBody, Schema
from litestar.params import FromPath
from litestar.status_codes import HTTP_413_REQUEST_ENTITY_TOO_LARGE

from cellwright_api.web.access import AnyRequest, TheCaller, ThePage, ThePlane, needs
from cellwright_api.web.problems import problem_response
from cellwright_core.domains.extensions import repository
from cellwright_core.domains.extensions.archives import too_large
from cellwright_core.workflows.extensions import uploads
from cellwright_wire.base import Listing
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.extensions import MAX_ARCHIVE_BYTES, Extension
from cellwright_wire.scopes import Scope


def _state_the_limit(request: AnyRequest, _exception: Exception) -> Response[bytes]:
    return problem_response(request, too_large())


UPLOAD: dict[str, Any] = {
    "opt": needs(Scope.EXTENSIONS_MANAGE),
    "request_max_body_size": MAX_ARCHIVE_BYTES + 2**16,
    "exception_handlers": {HTTP_413_REQUEST_ENTITY_TOO_LARGE: _state_the_limit},
}
"""For each handler that takes an extension."""


@dataclass
class Upload(Operation):
    """The handler reads its own body, so the document must be told of it."""

    def __post_init__(self) -> None:
        file = OpenAPIMediaType(schema=Schema(type=OpenAPIType.STRING, format=OpenAPIFormat.BINARY))
        self.request_body = RequestBody({"application/octet-stream": file}, required=True)


async def receive_archive(request: AnyRequest) -> tuple[bytes, str | None]:
    """The body itself, or a form's `file` with its name."""
    if request.content_type[0] != "multipart/form-data":
        return await request.body(), None
    upload = (await request.form()).get("file")
    if not isinstance(upload, UploadFile):
        raise INVALID_REQUEST("Send the extension's zip or .crx itself, in the form's field `file`.")
    return await upload.read(), upload.filename


@post(operation_class=Upload, **UPLOAD)
async def upload_extension(request: AnyRequest, plane: ThePlane, caller: TheCaller) -> Extension:
    """The body is a zip or a .crx. Give the reply's `id` to a session, in `extensions`."""
    return await uploads.upload_extension(plane, caller, *await receive_archive(request))


@get()
async def list_extensions(plane: ThePlane, caller: TheCaller, page: ThePage) -> Listing[Extension]:
    return await plane.db.read(repository.list_extensions, caller.workspace_id, page)


@get("/{extension_id:str}")
async def get_extension(plane: ThePlane, caller: TheCaller, extension_id: FromPath[str]) -> Extension:
    return (await plane.db.read(repository.get_extension, caller.workspace_id, extension_id)).public


@delete("/{extension_id:str}", opt=needs(Scope.EXTENSIONS_MANAGE))
async def delete_extension(plane: ThePlane, caller: TheCaller, extension_id: FromPath[str]) -> None:
    """Sessions that have it keep it until they end."""
    await plane.db.write(uploads.delete_extension, caller, extension_id)


ROUTES = [
    Router(
        "/v1/extensions",
        route_handlers=[upload_extension, list_extensions, get_extension, delete_extension],
        tags=["extensions"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
