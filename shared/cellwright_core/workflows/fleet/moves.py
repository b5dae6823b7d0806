"""Empties a draining node: each session sleeps between two of its steps, and wakes on another node."""

import asyncio
from collections.abc import Callable

from cellwright_core.domains.sessions.repository import SessionRow, live_sessions_on
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.wake import wake_session
from cellwright_core.workflows.sessions.sleep import sleep_session
from cellwright_protocol.nodes import Sleep
from cellwright_wire.errors import CellwrightError

_AT_ONCE = 8
_BETWEEN_STEPS = Sleep(wait_s=2)


async def move_sessions(plane: Plane, node_id: str, report: Callable[[str], object]) -> None:
    """Returns once the node has none. One that is in use in a way that a move would break is waited for."""
    room, told = asyncio.Semaphore(_AT_ONCE), set[str]()

    def tell(news: str) -> None:
        if news not in told:
            told.add(news)
            report(news)

    async def move(row: SessionRow) -> None:
        async with room:
            try:
                await sleep_session(plane, row, _BETWEEN_STEPS)
            except CellwrightError as error:
                tell(f"{row.id} has not moved: {error.detail}")
                return
            try:
                woken = await wake_session(plane, row.id)
                tell(f"{row.id} is now on {woken.node_id}." if woken.status == "running" else f"{row.id} has ended.")
            except CellwrightError as error:
                tell(f"{row.id} sleeps until its next call: {error.detail}")

    while rows := await plane.db.read(live_sessions_on, node_id):
        await asyncio.gather(*(move(row) for row in rows if (row.status, row.purpose) == ("running", "session")))
        await asyncio.sleep(0.1)
