"""What a session's pages have logged and requested."""

from typing import cast

from litestar import MediaType, Response, Router, get
from litestar.di import NamedDependency
from litestar.params import FromPath, SkipValidation

from cellwright_api.web.access import TheCaller, ThePlane, TheRoute, needs
from cellwright_api.web.queries import query_of
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.replay import closed_log, live_or_recorded
from cellwright_wire.base import Listing
from cellwright_wire.bodies import BodyQuery, ResponseBody
from cellwright_wire.reading import ConsoleMessage, LogQuery, NetworkRequest
from cellwright_wire.scopes import Scope

Wanted = NamedDependency[SkipValidation[LogQuery]]


@get("/console")
async def list_console_messages(
    plane: ThePlane, caller: TheCaller, session_id: FromPath[str], wanted: Wanted
) -> Listing[ConsoleMessage]:
    """Console messages and uncaught errors, oldest first. A closed session's come from its recording."""
    return cast(Listing[ConsoleMessage], await _listing(plane, caller, session_id, "/console", "console", wanted))


@get("/network")
async def list_requests(
    plane: ThePlane, caller: TheCaller, session_id: FromPath[str], wanted: Wanted
) -> Listing[NetworkRequest]:
    """Requests, oldest first. One that the policy refused says why. A closed session's come from its recording."""
    return cast(Listing[NetworkRequest], await _listing(plane, caller, session_id, "/network", "request", wanted))


@get("/network/{request_id:int}/body", dependencies={"wanted": query_of(BodyQuery)})
async def get_response_body(
    route: TheRoute, request_id: FromPath[int], wanted: NamedDependency[SkipValidation[BodyQuery]]
) -> ResponseBody:
    """The text of a running session's response, without the vault's values, cookies or tokens."""
    reply = await route.call("POST", f"/network/{request_id}/body", wanted)
    return cast(ResponseBody, Response(reply, media_type=MediaType.JSON))


async def _listing(
    plane: Plane, caller: Caller, session_id: str, path: str, kind: str, wanted: LogQuery
) -> Response[bytes]:
    listing = await live_or_recorded(
        plane,
        caller,
        session_id,
        lambda route: route.call("POST", path, wanted),
        lambda session: closed_log(plane, session, kind, wanted),
    )
    return Response(listing, media_type=MediaType.JSON)


ROUTES = [
    Router(
        "/v1/sessions/{session_id:str}",
        route_handlers=[list_console_messages, list_requests, get_response_body],
        dependencies={"wanted": query_of(LogQuery)},
        tags=["page"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
