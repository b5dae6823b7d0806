from litestar import post
from litestar.params import JSONBody

from cellwright_api.web.access import IdempotencyKey, TheRoute, needs
from cellwright_core.workflows.actions.computer import run_call
from cellwright_wire.computer import ComputerCall, ComputerResult
from cellwright_wire.scopes import Scope


@post("/v1/sessions/{session_id:str}/computer", status_code=200, tags=["page"], opt=needs(Scope.SESSIONS_WRITE))
async def run_computer_call(
    route: TheRoute, data: JSONBody[ComputerCall], idempotency_key: IdempotencyKey = None
) -> ComputerResult:
    """Runs the computer-use actions of OpenAI's or Anthropic's models, as they wrote them, and takes a screenshot."""
    return await run_call(route, data, idempotency_key)


ROUTES = [run_computer_call]
