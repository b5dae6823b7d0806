"""The one way that actions reach a session, whether they come by REST, MCP, a compat route or a routine."""

from cellwright_core.sessions.routes import Route
from cellwright_wire.actions import Batch, Step
from cellwright_wire.errors import ErrorCode


async def act(route: Route, batch: Batch, idempotency_key: str | None = None) -> bytes:
    """The step as JSON, unparsed, since most callers only pass it on."""
    headers = {"Idempotency-Key": idempotency_key} if idempotency_key else None
    return await route.call("POST", "/actions", batch, headers=headers)


def raise_for_failure(step: Step) -> None:
    """For calls whose reply has no step to carry an action's failure."""
    if failure := step.failure:
        raise ErrorCode(failure.code, 403 if failure.code == "blocked" else 422)(failure.message)
