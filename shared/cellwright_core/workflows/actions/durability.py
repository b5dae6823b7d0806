"""A durable session's batch is noted in SQL before it is sent, and its step is in the mirror before it is answered."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from cellwright_core.domains.sessions.attempts import note_attempt, withdraw_attempt
from cellwright_core.infra.nodes.client import NotDeliveredError
from cellwright_core.workflows.placements.checkpoints import checkpoint
from cellwright_core.workflows.routing.routes import Route
from cellwright_plumbing.background import log_failure
from cellwright_wire.errors import CellwrightError, UnavailableError
from cellwright_wire.sessions import NODE_UNAVAILABLE


@asynccontextmanager
async def attempt(route: Route, key: str) -> AsyncIterator[bool]:
    """Send the batch within this, to the route's placement alone. It gives whether the batch may have run already."""
    db = route.plane.db
    while (in_doubt := await db.write(note_attempt, route.session_id, route.placement, key)) is None:
        await route.find_again()
    try:
        yield in_doubt
    except NotDeliveredError:
        await db.write(withdraw_attempt, route.session_id, key)
        raise


async def store_step(route: Route, *, repeatable: bool) -> None:
    """If the step cannot be stored, a caller who can safely send it again is told to."""
    try:
        row = await checkpoint(route.plane, route.session_id)
        if row.host_lost and (row.is_asleep or row.placement != route.placement):
            raise NODE_UNAVAILABLE("The browser's host was lost as this batch ended. Send it again with the same key.")
    except CellwrightError as error:
        if repeatable and isinstance(error, UnavailableError):
            raise
        log_failure("storing a durable session's step", error)
