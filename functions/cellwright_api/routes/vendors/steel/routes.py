"""The `base_url` for Steel's SDKs: sessions, their files, and profiles."""

import asyncio
import json
import secrets
from datetime import UTC, datetime
from typing import Annotated

from litestar import Response, get, post
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from litestar.response import Stream

from cellwright_api.routes.sessions.files import attachment
from cellwright_api.routes.vendors import common as vendors
from cellwright_api.routes.vendors.common import Json
from cellwright_api.routes.vendors.steel import capture, extensions
from cellwright_api.routes.vendors.steel import translation as steel
from cellwright_api.routes.vendors.steel.computer import Computer, operate
from cellwright_api.web.access import AnyRequest, TheCaller, ThePlane, TheRoute, needs
from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.profiles import repository as profiles
from cellwright_core.domains.recordings.repository import require_recorded
from cellwright_core.domains.sessions.repository import SessionRow, get_session
from cellwright_core.infra.database.paging import DEFAULT_LIMIT, MAX_LIMIT, PageRequest
from cellwright_core.workflows.recordings.files import by_name, open_file, session_files
from cellwright_core.workflows.recordings.parts import no_such_file
from cellwright_core.workflows.recordings.sources import Source, read_recording
from cellwright_core.workflows.recordings.states import read_state
from cellwright_core.workflows.sessions.first_state import Seed
from cellwright_protocol.cdp import UPLOADS
from cellwright_protocol.states import LATEST, BrowserState
from cellwright_wire.credentials import USED_VAULT
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.ids import is_id
from cellwright_wire.results import File
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import ProfileUse

_SESSION = "/sessions/{session_id:str}"
_READ, _WRITE, _PROFILES = needs(Scope.SESSIONS_READ), needs(Scope.SESSIONS_WRITE), needs(Scope.PROFILES_USE)
_RELEASED_AT_ONCE = 20


def _describe(request: AnyRequest, caller: Caller, row: SessionRow) -> Json:
    return steel.session_json(row, *vendors.lasting_urls(request, caller, row))


@post("/sessions", opt=_WRITE)
async def create_session(
    request: AnyRequest, plane: ThePlane, caller: TheCaller, data: JSONBody[steel.NewSession | None] = None
) -> Json:
    asked = data or steel.NewSession()
    if extensions.ALL in asked.extension_ids:
        asked.extension_ids = [extension.id for extension in await plane.db.read(extensions.all_extensions, caller)]
    options = asked.options()
    seed = Seed(None, await asyncio.to_thread(asked.session_context.state)) if asked.session_context else None
    if asked.profile_id or asked.persist_profile:
        caller.require(Scope.PROFILES_USE)
        if asked.profile_id:
            profile = await plane.db.read(profiles.get_profile, caller.workspace_id, asked.profile_id)
        else:
            name = f"profile-{secrets.token_hex(6)}"
            profile = await plane.db.write(profiles.ensure_profile, caller.workspace_id, name)
        options.profile = ProfileUse(name=profile.id, save=asked.persist_profile)
    return _describe(request, caller, await vendors.open_session(plane, caller, options, seed))


@get("/sessions", opt=_READ)
async def list_sessions(
    request: AnyRequest,
    plane: ThePlane,
    caller: TheCaller,
    cursor: Annotated[str | None, QueryParameter(name="cursorId")] = None,
    limit: Annotated[int, QueryParameter(ge=1, le=MAX_LIMIT)] = DEFAULT_LIMIT,
    status: FromQuery[steel.Status | None] = None,
) -> Json:
    page = PageRequest(cursor, limit)
    rows, after, total = await plane.db.read(steel.page_of_sessions, caller.workspace_id, status, page)
    return {"sessions": [_describe(request, caller, row) for row in rows], "nextCursor": after, "totalCount": total}


@get(_SESSION, opt=_READ)
async def retrieve_session(request: AnyRequest, plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Json:
    return _describe(request, caller, await plane.db.read(get_session, caller.workspace_id, session_id))


@post(f"{_SESSION}/release", status_code=200, opt=_WRITE)
async def release_session(plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Json:
    await vendors.release(plane, caller, session_id)
    return {"success": True, "message": "The session has ended."}


@post("/sessions/release", status_code=200, opt=_WRITE)
async def release_all_sessions(plane: ThePlane, caller: TheCaller) -> Json:
    count, cursor = 0, None
    while True:
        page = PageRequest(cursor, _RELEASED_AT_ONCE)
        rows, cursor, _ = await plane.db.read(steel.page_of_sessions, caller.workspace_id, "live", page)
        count += len(await asyncio.gather(*(vendors.release(plane, caller, row.id) for row in rows)))
        if cursor is None:
            return {"success": True, "message": f"Sessions ended: {count}."}


@get(f"{_SESSION}/context", opt=_READ)
async def get_context(plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Response[bytes]:
    """These are logins. A key gets them if it could read them over CDP, or if it may export a profile."""
    session = await plane.db.read(get_session, caller.workspace_id, session_id)
    require_recorded(session)

    async def read(source: Source) -> BrowserState:
        state = await read_state(plane, session, source, LATEST) or BrowserState()
        restrictions = {*state.restrictions, *session.restrictions, *await source.restrictions()}
        sealed_off = session.cdp_refusal or USED_VAULT in restrictions or session.status != "running"
        if sealed_off or Scope.SESSIONS_CDP not in caller.scopes:
            caller.require(Scope.PROFILES_EXPORT)
        return state

    state = await read_recording(plane, session, read)
    await plane.db.write(record, caller, "session.state_exported", session.id)
    # Storage may hold half a surrogate pair, which only this encoder writes.
    body = await asyncio.to_thread(lambda: json.dumps(steel.context_json(state)).encode())
    return Response(body, media_type="application/json")


@get(f"{_SESSION}/live-details", opt=_READ)
async def get_live_details(request: AnyRequest, route: TheRoute) -> Json:
    row = await route.plane.db.read(get_session, route.caller.workspace_id, route.session_id)
    cdp_url, live_url = vendors.lasting_urls(request, route.caller, row)
    viewers = {"sessionViewerUrl": live_url, "sessionViewerFullscreenUrl": live_url}
    pages = [{"id": tab.id, "url": tab.url, "title": tab.title, **viewers} for tab in await vendors.open_tabs(route)]
    return {"wsUrl": cdp_url, "pages": pages, **viewers}


@post(f"{_SESSION}/computer", status_code=200, opt=_WRITE)
async def use_computer(route: TheRoute, data: JSONBody[Computer]) -> Json:
    return await operate(route, data)


def _path_of(name: str, file: File) -> str:
    return f"{UPLOADS}/{file.name}" if file.kind == "upload" else name


def _by_path(files: list[File]) -> dict[str, File]:
    return {_path_of(name, file): file for name, file in by_name(files).items()}


def _file_json(path: str, file: File) -> Json:
    microseconds = int(file.id.partition("_")[2][:14], 16)  # An id starts with the time at which it was made.
    return {"path": path, "size": file.size, "lastModified": datetime.fromtimestamp(microseconds / 1e6, UTC)}


@post(f"{_SESSION}/files", opt=_WRITE, request_max_body_size=vendors.MAX_FORM_BYTES)
async def upload_file(request: AnyRequest, route: TheRoute) -> Json:
    file = await vendors.receive_upload(request, route)
    return _file_json(_path_of(file.name, file), file)


@get(f"{_SESSION}/files", opt=_READ)
async def list_files(plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Json:
    return {"data": [_file_json(*entry) for entry in _by_path(await session_files(plane, caller, session_id)).items()]}


@get(f"{_SESSION}/files.zip", opt=_READ)
async def zip_files(plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Stream:
    return vendors.zipped(plane, caller, session_id, await session_files(plane, caller, session_id))


@get(f"{_SESSION}/files/{{path:path}}", opt=_READ)
async def download_file(plane: ThePlane, caller: TheCaller, session_id: FromPath[str], path: FromPath[str]) -> Stream:
    files = _by_path(await session_files(plane, caller, session_id))
    name = path.rpartition("/")[2]
    file = files.get(path) or files.get(name) or files.get(f"{UPLOADS}/{name}")
    if file is None:
        raise no_such_file()
    return attachment(*await open_file(plane, caller, session_id, file.id))


@get("/profiles", opt=_PROFILES)
async def list_profiles(plane: ThePlane, caller: TheCaller) -> Json:
    found = (await plane.db.read(profiles.list_profiles, caller.workspace_id, None, PageRequest(limit=MAX_LIMIT))).data
    return {"profiles": [steel.profile_json(profile, caller.workspace_id) for profile in found], "count": len(found)}


@get("/profiles/{profile_id:str}", opt=_PROFILES)
async def get_profile(plane: ThePlane, caller: TheCaller, profile_id: FromPath[str]) -> Json:
    if not is_id(profile_id):
        raise NOT_FOUND("There is no such profile in this workspace. Those made at Steel do not carry over.")
    profile = await plane.db.read(profiles.get_profile, caller.workspace_id, profile_id)
    return steel.profile_json(profile, caller.workspace_id)


ROUTES = [
    vendors.vendor_router(
        "steel",
        "steel-api-key",
        [
            *(create_session, list_sessions, retrieve_session, release_session, release_all_sessions),
            *(get_context, get_live_details, use_computer, upload_file, list_files, zip_files, download_file),
            *(list_profiles, get_profile, *capture.HANDLERS, *extensions.HANDLERS),
            vendors.lacking("/credentials", "/files", f"{_SESSION}/events"),
            vendors.lacking(f"{_SESSION}/captchas/{{call:str}}"),
            vendors.lacking("/profiles", "/profiles/{profile_id:str}", methods=["POST", "PATCH"]),
            vendors.lacking(f"{_SESSION}/files", f"{_SESSION}/files/{{path:path}}", methods=["DELETE"]),
        ],
    )
]
