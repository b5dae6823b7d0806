"""Browserbase's calls for extensions."""

from litestar import delete, get, post
from litestar.params import FromPath

from cellwright_api.routes.automation.extensions import UPLOAD, receive_archive
from cellwright_api.routes.vendors.common import Json
from cellwright_api.web.access import AnyRequest, TheCaller, ThePlane, needs
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.extensions import repository
from cellwright_core.workflows.extensions import uploads
from cellwright_wire.extensions import Extension
from cellwright_wire.scopes import Scope

_EXTENSION = "/extensions/{extension_id:str}"


def _describe(caller: Caller, extension: Extension) -> Json:
    return {
        "id": extension.id,
        "fileName": extension.file_name or f"{extension.name}.zip",
        "projectId": caller.workspace_id,
        "createdAt": extension.created_at,
        "updatedAt": extension.updated_at,
    }


@post("/extensions", status_code=200, **UPLOAD)
async def upload_extension(request: AnyRequest, plane: ThePlane, caller: TheCaller) -> Json:
    return _describe(caller, await uploads.upload_extension(plane, caller, *await receive_archive(request)))


@get(_EXTENSION, opt=needs(Scope.SESSIONS_READ))
async def get_extension(plane: ThePlane, caller: TheCaller, extension_id: FromPath[str]) -> Json:
    return _describe(caller, await plane.db.read(repository.get_extension, caller.workspace_id, extension_id))


@delete(_EXTENSION, opt=needs(Scope.EXTENSIONS_MANAGE))
async def delete_extension(plane: ThePlane, caller: TheCaller, extension_id: FromPath[str]) -> None:
    await plane.db.write(uploads.delete_extension, caller, extension_id)


HANDLERS = [upload_extension, get_extension, delete_extension]
