"""The one way that actions reach a session, whether they come by REST, MCP, a compat route or a routine."""

from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus

from aiohttp import ClientResponse
from pydantic import BaseModel

from cellwright_core.infra.nodes.client import MAX_REPLY_BYTES
from cellwright_core.workflows.actions.durability import attempt, store_step
from cellwright_core.workflows.actions.fills import answer_fill
from cellwright_core.workflows.actions.holds import take_note
from cellwright_core.workflows.routing.routes import MovedError, Route
from cellwright_plumbing.transport import read_capped
from cellwright_protocol.holds import (
    CALLER_HEADER,
    HOLDS_HEADER,
    MAY_HAVE_RUN_HEADER,
    STORED_HEADER,
    UNREVIEWED_HEADER,
    FillQuestion,
)
from cellwright_wire.actions import Batch, FillCredential
from cellwright_wire.errors import FORBIDDEN, ErrorCode
from cellwright_wire.ids import is_id
from cellwright_wire.results import Step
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
    key = headers.get("Idempotency-Key") or (approval_id and f"\0{approval_id}")
    unasked = [(fill.credential, fill.field) for fill in fills]
    response, reply = await _send(route, path, body, headers, key)
    while response.status == HTTPStatus.ACCEPTED:
        question = FillQuestion.model_validate_json(reply)
        # A node runs hostile pages, so it gets no more than the caller asked for.
        if (question.credential, question.field) not in unasked:
            raise FORBIDDEN("The node asked for a credential that this batch does not fill.")
        answer = await answer_fill(route, question, approval_id)
        if answer.ask_again_in_s is None:
            unasked.remove((question.credential, question.field))
        response, reply = await _post(route, f"/fills/{question.id}", answer, headers)
    for hold_id in filter(is_id, response.headers.get(HOLDS_HEADER, "").split()):
        await take_note(route, hold_id)
    if route.durable:
        await store_step(route, repeatable=bool(key))
    return reply


async def _send(
    route: Route, path: str, body: BaseModel | None, headers: dict[str, str], key: str | None
) -> tuple[ClientResponse, bytes]:
    while route.durable and key:
        with suppress(MovedError):
            async with attempt(route, key) as in_doubt:
                warning = {MAY_HAVE_RUN_HEADER: "1"} if in_doubt else {}
                return await _post(route, path, body, headers | warning, follow=False)
    return await _post(route, path, body, headers)


async def _post(
    route: Route, path: str, body: BaseModel | None, headers: dict[str, str], *, follow: bool = True
) -> tuple[ClientResponse, bytes]:
    async with route.stream("POST", path, body, follow=follow, headers=headers) as response:
        return response, await read_capped(response, MAX_REPLY_BYTES)


def raise_for_failure(step: Step) -> None:
    """For calls whose reply has no step to carry an action's failure."""
    if failure := step.failure:
        raise ErrorCode(failure.code, 403 if failure.code == "blocked" else 422)(failure.message)
