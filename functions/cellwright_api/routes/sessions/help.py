"""An agent asks a person for help, and waits for the answer."""

from litestar import Router, get, post
from litestar.params import FromPath, JSONBody

from cellwright_api.web.access import TheCaller, ThePage, ThePlane, TheRoute, needs
from cellwright_core.domains.live.help import get_request, list_pending
from cellwright_core.workflows.live.help import answer, ask
from cellwright_wire.base import Listing
from cellwright_wire.help import HelpAnswer, HelpOptions, HelpRequest
from cellwright_wire.scopes import Scope

_OF_SESSION = "/sessions/{session_id:str}/help"


@post(_OF_SESSION, opt=needs(Scope.SESSIONS_WRITE))
async def ask_for_help(route: TheRoute, data: JSONBody[HelpOptions]) -> HelpRequest:
    """It appears in the console and the live view, and goes to webhooks. It replaces the session's earlier one."""
    return await ask(route, data)


@get(f"{_OF_SESSION}/{{help_id:str}}", opt=needs(Scope.SESSIONS_READ))
async def get_help_request(
    plane: ThePlane, caller: TheCaller, session_id: FromPath[str], help_id: FromPath[str]
) -> HelpRequest:
    return await plane.db.read(get_request, caller.workspace_id, session_id, help_id)


@post(f"{_OF_SESSION}/{{help_id:str}}/answer", status_code=200, opt=needs(Scope.SESSIONS_CONTROL))
async def answer_help_request(
    route: TheRoute, help_id: FromPath[str], data: JSONBody[HelpAnswer | None] = None
) -> HelpRequest:
    """Answers in words. Handing back after a take-over answers it too."""
    return await answer(route, help_id, data or HelpAnswer())


@get("/help", opt=needs(Scope.SESSIONS_READ))
async def list_help_requests(plane: ThePlane, caller: TheCaller, page: ThePage) -> Listing[HelpRequest]:
    """Those that are pending, newest first."""
    return await plane.db.read(list_pending, caller.workspace_id, page)


ROUTES = [
    Router(
        "/v1",
        route_handlers=[ask_for_help, get_help_request, answer_help_request, list_help_requests],
        tags=["live view"],
    )
]
