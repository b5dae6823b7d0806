"""The dependencies that say who is calling. A handler states its scope in `opt`, by `needs(scope)`.

An API key and a web session both come out as a `Caller`. A route for a person, in no workspace, takes `ThePerson`.
"""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar, cast

from litestar import Request
from litestar.connection import ASGIConnection
from litestar.di import NamedDependency, Provide
from litestar.params import HeaderParameter, QueryParameter, SkipValidation

from cellwright_core.domains.accounts.settings import account_settings
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.authentication import authenticate
from cellwright_core.infra.database.paging import DEFAULT_LIMIT, MAX_LIMIT, PageRequest
from cellwright_core.plane import Plane
from cellwright_core.workflows.accounts.web_sessions import (
    Device,
    Person,
    csrf_token,
    enter_workspace,
    find_person,
    key_token,
)
from cellwright_core.workflows.routing.routes import Route, find_route, route_by_token
from cellwright_plumbing.tokens import same_secret
from cellwright_wire.accounts import CSRF_FAILED, CSRF_HEADER, SESSION_COOKIE, WORKSPACE_HEADER
from cellwright_wire.errors import INVALID_REQUEST, AuthenticationError
from cellwright_wire.ids import is_id
from cellwright_wire.scopes import Scope

T = TypeVar("T")

AnyRequest = Request[Any, Any, Any]
Connection = ASGIConnection[Any, Any, Any, Any]

ThePlane = NamedDependency[SkipValidation[Plane]]
TheCaller = NamedDependency[SkipValidation[Caller]]
TheRoute = NamedDependency[SkipValidation[Route]]
"""The live session in the path, for a caller who may reach it."""
ThePerson = NamedDependency[SkipValidation[Person]]
TheDevice = NamedDependency[SkipValidation[Device]]
ThePage = NamedDependency[SkipValidation[PageRequest]]
IDEMPOTENCY_KEY_PATTERN = r"^[!-~][ -~]{0,254}$"
IdempotencyKey = Annotated[
    str | None, HeaderParameter(name="Idempotency-Key", required=False, pattern=IDEMPOTENCY_KEY_PATTERN)
]

PUBLIC = {"public": True}
"""The `opt` of a route that is open on purpose."""

_CALLER = "cellwright.caller"


def needs(scope: Scope) -> dict[str, Any]:
    return {"scope": scope}


def plane_of(connection: Connection) -> Plane:
    plane: Plane = connection.app.state.plane
    return plane


def token_of(connection: Connection) -> str:
    scheme, _, token = connection.headers.get("authorization", "").strip().partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def origin_of(connection: Connection) -> str:
    """The configured public origin, or else the one that was called."""
    if public_url := plane_of(connection).settings.public_url:
        return public_url.rstrip("/")
    forwarded = connection.headers.get("x-forwarded-proto", "").partition(",")[0].strip()
    secure = (forwarded or connection.scope["scheme"]) in ("https", "wss")
    return f"{'https' if secure else 'http'}://{connection.url.netloc}"


async def caller_of(connection: Connection) -> Caller:
    """By its bearer or its cookie. A request is looked up, and counted against its rate, once."""
    known = cast(dict[str, Caller], connection.scope)
    if _CALLER not in known:
        known[_CALLER] = await _with_token(
            connection, lambda token: authenticate(plane_of(connection).db, plane_of(connection).directory, token)
        )
    return known[_CALLER]


def cookie_of(connection: Connection) -> str:
    """The web session's cookie, if there is one. Raises unless our own pages sent the request."""
    cookie = connection.cookies.get(SESSION_COOKIE, "")
    if cookie:
        require_own_origin(connection)
        changes = connection.scope.get("method", "GET") not in ("GET", "HEAD")
        given = connection.headers.get(CSRF_HEADER, "")
        if changes and not same_secret(given, csrf_token(plane_of(connection), cookie)):
            raise CSRF_FAILED(f"Send the csrf_token of GET /v1/account in the {CSRF_HEADER} header.")
    return cookie


def require_own_origin(connection: Connection) -> None:
    """Browsers name the origin of every POST and socket. SameSite alone would let in other ports and subdomains."""
    origin = connection.headers.get("origin")
    if origin is not None and origin != origin_of(connection) and origin.partition("://")[2] != connection.url.netloc:
        raise CSRF_FAILED("Another site's page cannot use a web session. Use an API key.")


async def _with_token(connection: Connection, use: Callable[[str], Awaitable[T]]) -> T:
    if (token := token_of(connection)) or not (cookie := cookie_of(connection)):
        return await use(token)
    workspace_id = (connection.headers.get(WORKSPACE_HEADER) or connection.query_params.get("workspace", "")).strip()
    if not is_id(workspace_id):
        raise INVALID_REQUEST(f"Give a workspace's id in the {WORKSPACE_HEADER} header, or as ?workspace=.")
    token = key_token(cookie, workspace_id)
    try:
        return await use(token)
    except AuthenticationError:
        await enter_workspace(plane_of(connection), cookie, workspace_id)
        return await use(token)


async def _plane(request: AnyRequest) -> Plane:
    return plane_of(request)


async def _caller(request: AnyRequest, plane: ThePlane) -> Caller:
    """Taking `plane` puts this after it. Litestar would otherwise start a task group to run the two together."""
    caller = await caller_of(request)
    caller.require(request.route_handler.opt["scope"])
    return caller


async def _route(request: AnyRequest) -> Route:
    plane, scope, session_id = plane_of(request), request.route_handler.opt["scope"], request.path_params["session_id"]
    # The console reads by itself, so an open tab of it would wake a session each time that it fell asleep.
    wakes = request.method != "GET" or bool(token_of(request))
    if _CALLER in request.scope:
        return await find_route(plane, await _caller(request, plane), session_id, wakes=wakes)
    return await _with_token(request, lambda token: route_by_token(plane, token, scope, session_id, wakes=wakes))


async def _person(request: AnyRequest) -> Person:
    return await plane_of(request).db.read(find_person, cookie_of(request))


async def _device(request: AnyRequest) -> Device:
    header = account_settings().client_address_header
    # A proxy appends to what the client sent, so only the last entry can be trusted.
    forwarded = ",".join(request.headers.getall(header, [])).rpartition(",")[2].strip() if header else ""
    peer = request.client.host if request.client else ""
    return Device(forwarded or peer, request.headers.get("user-agent", ""))


async def _page(
    cursor: Annotated[str | None, QueryParameter(max_length=100)] = None,
    limit: Annotated[int, QueryParameter(ge=1, le=MAX_LIMIT)] = DEFAULT_LIMIT,
) -> PageRequest:
    return PageRequest(cursor, limit)


DEPENDENCIES = {
    "plane": Provide(_plane),
    "caller": Provide(_caller),
    "route": Provide(_route),
    "person": Provide(_person),
    "device": Provide(_device),
    "page": Provide(_page),
}
