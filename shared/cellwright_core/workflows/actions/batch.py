"""The one way that actions reach a session, whether they come by REST, MCP, a compat route or a routine."""

from collections.abc import Sequence
from http import HTTPStatus

from pydantic import BaseModel

from cellwright_core.infra.nodes.client import MAX_REPLY_BYTES
from cellwright_core.workflows.actions.fills import answer_fill
from cellwright_core.workflows.actions.holds import take_note
from cellwright_core.workflows.routing.routes import Route
from cellwright_plumbing.transport import read_capped
from cellwright_protocol.holds import CALLER_HEADER, HOLDS_HEADER, STORED_HEADER, UNREVIEWED_HEADER, FillQuestion
from cellwright_wire.actions import Batch, FillCredential, Step
from cellwright_wire.errors import FORBIDDEN, ErrorCode
from cellwright_wire.ids import is_id
from cellwright_wire.scopes import Scope


async def act(
    route: Route, batch: Batch, idempotency_key: str | None = None, *, reviewed: bool = True, stored: bool = False
) -> bytes:
    """The step as JSON, unparsed, since most callers only pass it on. `stored` says that the caller will keep it."""
    fills = [fill for action in batch.actions for fill in action.fills]
    if fills:
        route.caller.require(Scope.CREDENTIALS_USE)
    headers = {"Idempotency-Key": idempotency_key} if idempotency_key else {}
    headers |= {
        name: "1" for name, wanted in {UNREVIEWED_HEADER: not reviewed, STORED_HEADER: stored}.items() if wanted
    }
    return await converse(route, "/actions", batch, fills, headers)


async def converse(
    route: Route,
    path: str,
    body: BaseModel | None,
    fills: Sequence[FillCredential],
    headers: dict[str, str] | None = None,
    approval_id: str | None = None,
) -> bytes:
    """Has the node run something, and answers its questions until it gives a step. Most often it has none."""
    headers = {**(headers or {}), CALLER_HEADER: route.caller.key_id}
    unasked = [(fill.credential, fill.field) for fill in fills]
    while True:
        async with route.stream("POST", path, body, headers=headers) as response:
            reply = await read_capped(response, MAX_REPLY_BYTES)
        if response.status != HTTPStatus.ACCEPTED:
            break
        question = FillQuestion.model_validate_json(reply)
        # A node runs hostile pages, so it gets no more than the caller asked for.
        if (question.credential, question.field) not in unasked:
            raise FORBIDDEN("The node asked for a credential that this batch does not fill.")
        answer = await answer_fill(route, question, approval_id)
        if answer.ask_again_in_s is None:
            unasked.remove((question.credential, question.field))
        path, body = f"/fills/{question.id}", answer
    for hold_id in filter(is_id, response.headers.get(HOLDS_HEADER, "").split()):
        await take_note(route, hold_id)
    return reply


def raise_for_failure(step: Step) -> None:
    """For calls whose reply has no step to carry an action's failure."""
    if failure := step.failure:
        raise ErrorCode(failure.code, 403 if failure.code == "blocked" else 422)(failure.message)
