"""What a session's pages have logged and requested."""

from typing import cast

from litestar import MediaType, Response, Router, get
from litestar.di import NamedDependency
from litestar.params import SkipValidation

from cellwright_api.access import TheRoute, needs
from cellwright_api.queries import query_of
from cellwright_wire.base import Listing
from cellwright_wire.reading import ConsoleMessage, LogQuery, NetworkRequest
from cellwright_wire.scopes import Scope

Wanted = NamedDependency[SkipValidation[LogQuery]]


@get("/console")
async def list_console_messages(route: TheRoute, wanted: Wanted) -> Listing[ConsoleMessage]:
    """Console messages and uncaught errors, oldest first."""
    listing = await route.call("POST", "/console", wanted)
    return cast(Listing[ConsoleMessage], Response(listing, media_type=MediaType.JSON))


@get("/network")
async def list_requests(route: TheRoute, wanted: Wanted) -> Listing[NetworkRequest]:
    """Requests, oldest first. One that the session's policy refused says why."""
    listing = await route.call("POST", "/network", wanted)
    return cast(Listing[NetworkRequest], Response(listing, media_type=MediaType.JSON))


ROUTES = [
    Router(
        "/v1/sessions/{session_id:str}",
        route_handlers=[list_console_messages, list_requests],
        dependencies={"wanted": query_of(LogQuery)},
        tags=["page"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
