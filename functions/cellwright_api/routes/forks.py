from litestar import Router, post
from litestar.params import FromPath, JSONBody

from cellwright_api.access import AnyRequest, IdempotencyKey, TheCaller, ThePlane, needs, origin_of
from cellwright_core.sessions import forking
from cellwright_core.sessions.rows import get_session
from cellwright_core.sessions.views import describe_session
from cellwright_wire.forks import ForkOptions
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import Session


@post("/fork", opt=needs(Scope.SESSIONS_WRITE))
async def fork_session(
    request: AnyRequest,
    plane: ThePlane,
    caller: TheCaller,
    session_id: FromPath[str],
    data: JSONBody[ForkOptions | None] = None,
    idempotency_key: IdempotencyKey = None,
) -> Session:
    """A new session with the cookies, storage and tabs that this one had after step `seq`."""
    original = await plane.db.read(get_session, caller.workspace_id, session_id)
    row = await forking.fork_session(plane, caller, original, data or ForkOptions(), idempotency_key)
    return describe_session(plane, caller, row, origin_of(request))


@post("/resume", opt=needs(Scope.SESSIONS_WRITE))
async def resume_session(
    request: AnyRequest,
    plane: ThePlane,
    caller: TheCaller,
    session_id: FromPath[str],
    data: JSONBody[ForkOptions | None] = None,
    idempotency_key: IdempotencyKey = None,
) -> Session:
    """A new session that goes on from where one that crashed, or ended otherwise, left off. It takes its profile."""
    original = await plane.db.read(get_session, caller.workspace_id, session_id)
    row = await forking.resume_session(plane, caller, original, data or ForkOptions(), idempotency_key)
    return describe_session(plane, caller, row, origin_of(request))


ROUTES = [Router("/v1/sessions/{session_id:str}", route_handlers=[fork_session, resume_session], tags=["sessions"])]
