"""The dependencies that say who is calling. A handler states its scope in `opt`, by `needs(scope)`."""

from typing import Annotated, Any

from litestar import Request
from litestar.connection import ASGIConnection
from litestar.di import NamedDependency, Provide
from litestar.params import HeaderParameter, QueryParameter, SkipValidation

from cellwright_core.keys.auth import Caller, authenticate
from cellwright_core.plane import Plane
from cellwright_core.sessions.routes import Route, route_by_token
from cellwright_core.store.paging import DEFAULT_LIMIT, MAX_LIMIT, PageRequest
from cellwright_wire.scopes import Scope

AnyRequest = Request[Any, Any, Any]
Connection = ASGIConnection[Any, Any, Any, Any]

ThePlane = NamedDependency[SkipValidation[Plane]]
TheCaller = NamedDependency[SkipValidation[Caller]]
TheRoute = NamedDependency[SkipValidation[Route]]
"""The live session in the path, for a caller who may reach it."""
ThePage = NamedDependency[SkipValidation[PageRequest]]
IdempotencyKey = Annotated[
    str | None, HeaderParameter(name="Idempotency-Key", required=False, pattern=r"^[!-~][ -~]{0,254}$")
]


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


async def _plane(request: AnyRequest) -> Plane:
    return plane_of(request)


async def _caller(request: AnyRequest) -> Caller:
    caller = await authenticate(plane_of(request), token_of(request))
    caller.require(request.route_handler.opt["scope"])
    return caller


async def _route(request: AnyRequest) -> Route:
    scope = request.route_handler.opt["scope"]
    return await route_by_token(plane_of(request), token_of(request), scope, request.path_params["session_id"])


async def _page(
    cursor: Annotated[str | None, QueryParameter(max_length=100)] = None,
    limit: Annotated[int, QueryParameter(ge=1, le=MAX_LIMIT)] = DEFAULT_LIMIT,
) -> PageRequest:
    return PageRequest(cursor, limit)


DEPENDENCIES = {"plane": Provide(_plane), "caller": Provide(_caller), "route": Provide(_route), "page": Provide(_page)}
