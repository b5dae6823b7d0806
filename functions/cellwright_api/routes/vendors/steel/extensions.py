"""Steel's calls for extensions."""

from litestar import Response, delete, get, post, put
from litestar.params import FromPath
from sqlalchemy import Connection

from cellwright_api.routes.automation.extensions import UPLOAD, receive_archive
from cellwright_api.routes.vendors.common import Json, refuse
from cellwright_api.web.access import AnyRequest, TheCaller, ThePlane, needs
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.extensions import repository
from cellwright_core.infra.database.paging import PageRequest
from cellwright_core.workflows.extensions import uploads
from cellwright_wire.extensions import MAX_IN_A_WORKSPACE, Extension
from cellwright_wire.scopes import Scope

ALL = "all_ext"
"""Among a session's `extensionIds`, it stands for every extension."""

_EXTENSION = "/extensions/{extension_id:str}"
_MANAGE = needs(Scope.EXTENSIONS_MANAGE)


def all_extensions(conn: Connection, caller: Caller) -> list[Extension]:
    return repository.list_extensions(conn, caller.workspace_id, PageRequest(limit=MAX_IN_A_WORKSPACE)).data


def _describe(extension: Extension) -> Json:
    times = {"createdAt": extension.created_at, "updatedAt": extension.updated_at}
    return {"id": extension.id, "name": extension.name, **times}


async def _receive(request: AnyRequest) -> tuple[bytes, str | None]:
    if request.content_type[0] == "multipart/form-data":
        refuse({"extensions by url (download the .crx, and send it as file)": (await request.form()).get("url")})
    return await receive_archive(request)


@post("/extensions", **UPLOAD)
async def upload_extension(request: AnyRequest, plane: ThePlane, caller: TheCaller) -> Json:
    return _describe(await uploads.upload_extension(plane, caller, *await _receive(request)))


@put(_EXTENSION, **UPLOAD)
async def update_extension(
    request: AnyRequest, plane: ThePlane, caller: TheCaller, extension_id: FromPath[str]
) -> Json:
    return _describe(await uploads.upload_extension(plane, caller, *await _receive(request), replacing=extension_id))


@get("/extensions", opt=needs(Scope.SESSIONS_READ))
async def list_extensions(plane: ThePlane, caller: TheCaller) -> Json:
    found = await plane.db.read(all_extensions, caller)
    return {"extensions": [_describe(extension) for extension in found], "count": len(found)}


@get(_EXTENSION, opt=_MANAGE)
async def download_extension(plane: ThePlane, caller: TheCaller, extension_id: FromPath[str]) -> Response[bytes]:
    row = await plane.db.read(repository.get_extension, caller.workspace_id, extension_id)
    headers = {"Content-Disposition": f'attachment; filename="{row.id}.zip"'}
    return Response(await uploads.load_archive(plane, row), media_type="application/zip", headers=headers)


@delete(_EXTENSION, status_code=200, opt=_MANAGE)
async def delete_extension(plane: ThePlane, caller: TheCaller, extension_id: FromPath[str]) -> Json:
    await plane.db.write(uploads.delete_extension, caller, extension_id)
    return {"message": "The extension was deleted."}


@delete("/extensions", status_code=200, opt=_MANAGE)
async def delete_all_extensions(plane: ThePlane, caller: TheCaller) -> Json:
    def delete_all(conn: Connection) -> int:
        found = all_extensions(conn, caller)
        for extension in found:
            uploads.delete_extension(conn, caller, extension.id)
        return len(found)

    return {"message": f"Extensions deleted: {await plane.db.write(delete_all)}."}


HANDLERS = [
    *(upload_extension, update_extension, list_extensions),
    *(download_extension, delete_extension, delete_all_extensions),
]
