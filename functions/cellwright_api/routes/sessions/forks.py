from collections.abc import Awaitable, Callable

from litestar import Router, post
from litestar.handlers import HTTPRouteHandler
from litestar.params import FromPath, JSONBody

from cellwright_api.web.access import AnyRequest, IdempotencyKey, TheCaller, ThePlane, needs, origin_of
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.sessions.repository import SessionRow, get_session
from cellwright_core.plane import Plane
from cellwright_core.workflows.sessions.fork import fork_session, resume_session
from cellwright_core.workflows.sessions.views import describe_session
from cellwright_wire.forks import ForkOptions
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import Session

Start = Callable[[Plane, Caller, SessionRow, ForkOptions, str | None], Awaitable[SessionRow]]


def _route(path: str, start: Start, description: str) -> HTTPRouteHandler:
    async def handler(
        request: AnyRequest,
        plane: ThePlane,
        caller: TheCaller,
        session_id: FromPath[str],
        data: JSONBody[ForkOptions | None] = None,
        idempotency_key: IdempotencyKey = None,
    ) -> Session:
        original = await plane.db.read(get_session, caller.workspace_id, session_id)
        row = await start(plane, caller, original, data or ForkOptions(), idempotency_key)
        return describe_session(plane, caller, row, origin_of(request))

    handler.__name__, handler.__doc__ = start.__name__, description  # For the OpenAPI document.
    return post(path, opt=needs(Scope.SESSIONS_WRITE))(handler)


_FORK = "A new session with the cookies, storage and tabs that this one had after step `seq`."
_RESUME = "A new session that goes on from where one that crashed, or ended otherwise, left off. It takes its profile."

ROUTES = [
    Router(
        "/v1/sessions/{session_id:str}",
        route_handlers=[_route("/fork", fork_session, _FORK), _route("/resume", resume_session, _RESUME)],
        tags=["sessions"],
    )
]
