from typing import Annotated

from litestar import Router, delete, get, post
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter
from pydantic import ValidationError

from cellwright_api.web.access import (
    AnyRequest,
    IdempotencyKey,
    TheCaller,
    ThePage,
    ThePlane,
    TheRoute,
    needs,
    origin_of,
)
from cellwright_core.domains.sessions import repository
from cellwright_core.workflows.fleet import warming
from cellwright_core.workflows.sessions import close as closing
from cellwright_core.workflows.sessions import create as opening
from cellwright_core.workflows.sessions import sleep
from cellwright_core.workflows.sessions.views import describe_session
from cellwright_protocol.nodes import Sleep
from cellwright_wire.base import Listing
from cellwright_wire.errors import INVALID_REQUEST, UNAVAILABLE
from cellwright_wire.fleet import WarmBrowsers, WarmOptions
from cellwright_wire.problems import invalid_request
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import EndReason, Session, SessionFilter, SessionOptions, Status

_MAX_FILTERS = 16
_WHEN_UNUSED = Sleep(wait_s=3)


@post(opt=needs(Scope.SESSIONS_WRITE))
async def create_session(
    request: AnyRequest,
    plane: ThePlane,
    caller: TheCaller,
    data: JSONBody[SessionOptions | None] = None,
    idempotency_key: IdempotencyKey = None,
) -> Session:
    """Starts a browser. If `url` cannot be opened, the reply is that error and no session is left open."""
    row = await opening.create_session(plane, caller, data or SessionOptions(), idempotency_key)
    return describe_session(plane, caller, row, origin_of(request))


@get(opt=needs(Scope.SESSIONS_READ))
async def list_sessions(
    request: AnyRequest,
    plane: ThePlane,
    caller: TheCaller,
    page: ThePage,
    status: FromQuery[Status | None] = None,
    failed: Annotated[bool | None, QueryParameter(description="Whether a step failed, or its browser did.")] = None,
    id_suffix: Annotated[str | None, QueryParameter(description="The last characters of a session's id.")] = None,
    from_: Annotated[str | None, QueryParameter(name="from", description="Created on this date or since.")] = None,
    to: Annotated[
        str | None,
        QueryParameter(
            description="The end of the period. A date includes that whole day, and a time excludes that moment."
        ),
    ] = None,
) -> Listing[Session]:
    """Newest first. Filter by metadata with `metadata.NAME=VALUE`."""
    query = request.query_params
    metadata = {name.removeprefix("metadata."): query[name] for name in query if name.startswith("metadata.")}
    if len(metadata) > _MAX_FILTERS:
        raise INVALID_REQUEST(f"At most {_MAX_FILTERS} metadata filters.")
    try:
        wanted = SessionFilter.model_validate({"failed": failed, "id_suffix": id_suffix, "from": from_, "to": to})
    except ValidationError as error:
        raise invalid_request(error) from None
    found, cursor = await plane.db.read(repository.list_sessions, caller.workspace_id, status, metadata, page, wanted)
    origin = origin_of(request)
    return Listing(data=[describe_session(plane, caller, row, origin) for row in found], next_cursor=cursor)


@get("/{session_id:str}", opt=needs(Scope.SESSIONS_READ))
async def get_session(request: AnyRequest, plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Session:
    """The session, with fresh tickets."""
    row = await plane.db.read(repository.get_session, caller.workspace_id, session_id)
    return describe_session(plane, caller, row, origin_of(request))


@delete("/{session_id:str}", status_code=200, opt=needs(Scope.SESSIONS_WRITE))
async def close_session(request: AnyRequest, plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Session:
    """Ends the session, and saves its profile. Safe to repeat."""
    row = await plane.db.read(repository.get_session, caller.workspace_id, session_id)
    row = await closing.close_session(plane, row, EndReason.CLOSED)
    if row.status != "closed" and row.options.saves_profile:
        raise UNAVAILABLE("The session is closing, but its profile is not saved yet. Repeat this call until it is.")
    return describe_session(plane, caller, row, origin_of(request))


@post("/{session_id:str}/sleep", status_code=200, opt=needs(Scope.SESSIONS_WRITE))
async def sleep_session(request: AnyRequest, plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Session:
    """Saves the session and frees its browser. Any action, read, CDP connection or take-over wakes it."""
    row = await plane.db.read(repository.get_session, caller.workspace_id, session_id)
    return describe_session(plane, caller, await sleep.sleep_session(plane, row, _WHEN_UNUSED), origin_of(request))


@post("/{session_id:str}/wake", status_code=200, opt=needs(Scope.SESSIONS_WRITE) | {"repeatable": True})
async def wake_session(request: AnyRequest, route: TheRoute) -> Session:
    """Wakes the session ahead of its next use. It does nothing to one that is running."""
    await route.find_again()
    row = await route.plane.db.read(repository.load_session, route.session_id)
    return describe_session(route.plane, route.caller, row, origin_of(request))


@post("/v1/warm-browsers", status_code=200, opt=needs(Scope.SESSIONS_WRITE) | {"repeatable": True}, tags=["sessions"])
async def warm_browsers(plane: ThePlane, caller: TheCaller, data: JSONBody[WarmOptions]) -> WarmBrowsers:
    """Has browsers started ahead of a burst of sessions. The reply waits for them, for up to 45 seconds."""
    return await warming.warm_browsers(plane, caller, data)


ROUTES = [
    Router(
        "/v1/sessions",
        route_handlers=[create_session, list_sessions, get_session, close_session, sleep_session, wake_session],
        tags=["sessions"],
    ),
    warm_browsers,
]
