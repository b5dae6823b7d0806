"""The `base_url` for Browserbase's SDKs. A project is the key's workspace, and a context is a profile."""

import math
import secrets
from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated

from litestar import delete, get, post, put
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from litestar.response import Stream
from pydantic_core import to_json
from sqlalchemy import Connection

from cellwright_api.routes.vendors import common as vendors
from cellwright_api.routes.vendors.browserbase import extensions
from cellwright_api.routes.vendors.browserbase.translation import (
    NewContext,
    NewSession,
    SessionUpdate,
    Status,
    log_json,
    metadata_filter,
    session_json,
    status_of,
)
from cellwright_api.routes.vendors.common import NOT_SUPPORTED, Json
from cellwright_api.web.access import AnyRequest, TheCaller, ThePlane, TheRoute, needs, origin_of, plane_of
from cellwright_core.domains.billing.limits import limits_of
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.tickets import issue_ticket
from cellwright_core.domains.profiles import repository as profiles
from cellwright_core.domains.sessions import repository
from cellwright_core.domains.usage.service import report
from cellwright_core.domains.workspaces.repository import get_workspace
from cellwright_core.infra.database.paging import MAX_LIMIT, PageRequest
from cellwright_core.infra.database.schema import now
from cellwright_core.workflows.profiles.transfer import delete_profile
from cellwright_core.workflows.recordings.files import session_files
from cellwright_core.workflows.recordings.replay import list_events
from cellwright_protocol.cdp import UPLOADS
from cellwright_wire.errors import INVALID_REQUEST, NOT_FOUND
from cellwright_wire.ids import is_id
from cellwright_wire.periods import Period
from cellwright_wire.policy import DEFAULT_MAX_DURATION_S, MAX_DURATION_S
from cellwright_wire.scopes import Scope

_SESSION = "/sessions/{session_id:str}"
_CONTEXT = "/contexts/{context_id:str}"
_READ, _WRITE, _PROFILES = needs(Scope.SESSIONS_READ), needs(Scope.SESSIONS_WRITE), needs(Scope.PROFILES_USE)
_NO_LIMIT = 2**31 - 1


def _connectable(request: AnyRequest, caller: Caller, row: repository.SessionRow) -> Json:
    cdp_url, _ = vendors.lasting_urls(request, caller, row)
    if not cdp_url:
        return session_json(row)
    left_s = (row.expires_at - now()).total_seconds()
    ticket = issue_ticket(plane_of(request).signer, "webdriver", row.id, caller.key_id, left_s)
    return session_json(row) | {
        "connectUrl": cdp_url,
        "seleniumRemoteUrl": f"{origin_of(request)}/compat/browserbase/selenium",
        "signingKey": f"{row.id}.{ticket}",
    }


@post("/sessions", opt=_WRITE)
async def create_session(
    request: AnyRequest, plane: ThePlane, caller: TheCaller, data: JSONBody[NewSession | None] = None
) -> Json:
    caller.require(Scope.SESSIONS_CDP)
    options = (data or NewSession()).options()
    if options.profile:
        caller.require(Scope.PROFILES_USE)
        await plane.db.read(_context, caller, options.profile.name)
    return _connectable(request, caller, await vendors.open_session(plane, caller, options))


@get("/sessions", opt=_READ)
async def list_sessions(
    plane: ThePlane, caller: TheCaller, q: FromQuery[str | None] = None, status: FromQuery[Status | None] = None
) -> list[Json]:
    ours = status and ("running" if status in ("RUNNING", "PENDING") else "closed")
    matches: list[Json] = []
    cursor = None
    while True:  # Several of their statuses are one of ours, so a page may have no match.
        page = PageRequest(cursor, MAX_LIMIT)
        found, cursor = await plane.db.read(
            repository.list_sessions, caller.workspace_id, ours, metadata_filter(q), page
        )
        matches += [session_json(row) for row in found if status in (None, status_of(row))]
        if not cursor or len(matches) >= MAX_LIMIT:
            return matches[:MAX_LIMIT]


@get(_SESSION, opt=_READ)
async def get_session(request: AnyRequest, plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Json:
    return _connectable(request, caller, await plane.db.read(repository.get_session, caller.workspace_id, session_id))


@post(_SESSION, status_code=200, opt=_WRITE)
async def release_session(
    plane: ThePlane, caller: TheCaller, session_id: FromPath[str], data: JSONBody[SessionUpdate]
) -> Json:
    return session_json(await vendors.release(plane, caller, session_id))


@get(f"{_SESSION}/debug", opt=_READ)
async def debug_session(
    request: AnyRequest,
    route: TheRoute,
    ttl_s: Annotated[int | None, QueryParameter(name="expiresIn", ge=1, le=MAX_DURATION_S)] = None,
) -> Json:
    row = await route.plane.db.read(repository.get_session, route.caller.workspace_id, route.session_id)
    cdp_url, live_url = vendors.lasting_urls(request, route.caller, row, ttl_s)
    viewers = {"debuggerUrl": live_url, "debuggerFullscreenUrl": live_url}
    tabs = await vendors.open_tabs(route)
    pages = [{"id": tab.id, "url": tab.url, "title": tab.title, "faviconUrl": "", **viewers} for tab in tabs]
    return {"wsUrl": cdp_url, "pages": pages, **viewers}


@get(f"{_SESSION}/logs", opt=_READ)
async def list_logs(plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Stream:
    """Their SDKs ask for no further page, so this is all of them, sent a page at a time."""
    session = await plane.db.read(repository.get_session, caller.workspace_id, session_id)
    read = partial(list_events, plane, session, ["console", "request"])
    first = await read(PageRequest(limit=MAX_LIMIT))

    async def array() -> AsyncIterator[bytes]:
        events, separator = first, b""
        yield b"["
        while True:
            if events.data:
                yield separator + b",".join(to_json(log_json(session.id, event)) for event in events.data)
                separator = b","
            if not events.next_cursor:
                break
            events = await read(PageRequest(events.next_cursor, MAX_LIMIT))
        yield b"]"

    return Stream(array(), media_type="application/json")


@get(f"{_SESSION}/downloads", opt=_READ)
async def zip_downloads(plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Stream:
    files = await session_files(plane, caller, session_id)
    return vendors.zipped(plane, caller, session_id, [file for file in files if file.kind == "download"])


@post(f"{_SESSION}/uploads", status_code=200, opt=_WRITE, request_max_body_size=vendors.MAX_FORM_BYTES)
async def upload_file(request: AnyRequest, route: TheRoute) -> Json:
    return {"message": f"Uploaded to {UPLOADS}/{(await vendors.receive_upload(request, route)).name}"}


def _context(conn: Connection, caller: Caller, context_id: str) -> profiles.ProfileRow:
    if profile := is_id(context_id) and profiles.find_profile(conn, caller.workspace_id, context_id):
        return profile
    raise NOT_FOUND("There is no such context in this workspace. Those made at Browserbase do not carry over.")


@post("/contexts", opt=_PROFILES)
async def create_context(plane: ThePlane, caller: TheCaller, data: JSONBody[NewContext | None] = None) -> Json:
    name = (data and data.name) or f"context-{secrets.token_hex(6)}"
    if await plane.db.read(profiles.find_profile, caller.workspace_id, name):
        raise INVALID_REQUEST("name: a context or a profile has this name already")
    profile = await plane.db.write(profiles.ensure_profile, caller.workspace_id, name)
    # These four are for uploading a user data folder, which we do not take.
    return {"id": profile.id, "uploadUrl": "", "publicKey": "", "cipherAlgorithm": "", "initializationVectorSize": 0}


@get(_CONTEXT, opt=_PROFILES)
async def get_context(plane: ThePlane, caller: TheCaller, context_id: FromPath[str]) -> Json:
    profile = await plane.db.read(_context, caller, context_id)
    times = {"createdAt": profile.created_at, "updatedAt": profile.saved_at or profile.created_at}
    return {"id": profile.id, "name": profile.name, "projectId": caller.workspace_id, **times}


@put(_CONTEXT, opt=_PROFILES)
async def upload_context(caller: TheCaller) -> None:
    raise NOT_SUPPORTED("Cellwright takes no user data folder. PUT a storage_state file to /v1/profiles instead.")


@delete(_CONTEXT, opt=_PROFILES)
async def delete_context(plane: ThePlane, caller: TheCaller, context_id: FromPath[str]) -> None:
    await delete_profile(plane, caller, (await plane.db.read(_context, caller, context_id)).id)


def _project(conn: Connection, caller: Caller) -> Json:
    workspace = get_workspace(conn, caller.workspace_id)
    limits = limits_of(conn, workspace)
    return {
        "id": workspace.id,
        "ownerId": workspace.id,
        "name": workspace.name,
        "concurrency": _NO_LIMIT if limits.concurrency is None else limits.concurrency,
        "defaultTimeout": min(DEFAULT_MAX_DURATION_S, limits.max_duration_s),
        "createdAt": workspace.created_at,
        "updatedAt": workspace.created_at,
    }


def _require_own(caller: Caller, project_id: str) -> None:
    """An id that a program still has from Browserbase stands for the key's workspace. Another workspace's does not."""
    if is_id(project_id) and project_id != caller.workspace_id:
        raise NOT_FOUND("There is no such project for this key.")


@get("/projects", opt=_READ)
async def list_projects(plane: ThePlane, caller: TheCaller) -> list[Json]:
    return [await plane.db.read(_project, caller)]


@get("/projects/{project_id:str}", opt=_READ)
async def get_project(plane: ThePlane, caller: TheCaller, project_id: FromPath[str]) -> Json:
    _require_own(caller, project_id)
    return await plane.db.read(_project, caller)


@get("/projects/{project_id:str}/usage", opt=needs(Scope.USAGE_READ))
async def get_usage(plane: ThePlane, caller: TheCaller, project_id: FromPath[str]) -> Json:
    _require_own(caller, project_id)
    usage = await plane.db.read(report, caller.workspace_id, Period())
    return {"browserMinutes": math.ceil(usage.instance_seconds / 60), "proxyBytes": 0}


ROUTES = [
    vendors.vendor_router(
        "browserbase",
        "X-BB-API-Key",
        [
            *(create_session, list_sessions, get_session, release_session, debug_session),
            *(list_logs, zip_downloads, upload_file, create_context, get_context, upload_context, delete_context),
            *(list_projects, get_project, get_usage, *extensions.HANDLERS),
            vendors.lacking("/certificates", "/functions", "/agents", "/search", "/fetch", "/secrets"),
            vendors.lacking("/llm/responses", "/cache/get", "/cache/set"),
            vendors.lacking(f"{_SESSION}/recording", f"{_SESSION}/replays"),
        ],
    )
]
