"""The tools that repeat what a session did: routines and forks."""

from contextlib import suppress
from typing import Any, Literal

from cellwright.mcp.tools import Context, Failure, Reply, SessionTool, Tool
from cellwright.routine_text import render_routine, render_run, routine_line
from cellwright.text import render_step
from cellwright_wire.errors import INVALID_REQUEST, CellwrightError
from cellwright_wire.ids import is_id
from cellwright_wire.results import TIMEOUT

_WAIT_S = 50  # Clients give up on a call after a minute.
_MAX_LISTED = 200
_MAX_CHARS = 30_000


class Routines(Tool):
    """Save a session's actions to run again with no model. `params` names the values typed, or gives new ones."""

    name = "routines"
    do: Literal["list", "save", "run"]
    routine: str = ""
    session: str | None = None
    params: dict[str, Any] | None = None
    keep_open: bool = False

    async def run(self, context: Context) -> Reply:
        client, routine = context.client, self.routine.strip()
        if self.do == "list":
            lines = [routine_line(each) async for each in client.routines.list()]
            return [
                "\n".join([line for line in lines if routine.casefold() in line.casefold()][:_MAX_LISTED] or ["None."])
            ]
        if not routine:
            raise INVALID_REQUEST("routine: give its name")
        is_run = routine.startswith("run_") and is_id(routine)
        if self.do == "run":
            return await self._run(context, routine, is_run=is_run)
        if is_run:
            return [render_routine(await client.runs.repair(routine))]
        if not self.session:
            raise INVALID_REQUEST("session: give the session whose actions to save")
        return [render_routine(await client.routines.create(routine, session_id=self.session, params=self.params))]

    async def _run(self, context: Context, routine: str, *, is_run: bool) -> Reply:
        client = context.client
        if not is_run:
            started = await client.routines.start(
                routine, self.params, session_id=self.session, keep_open=self.keep_open
            )
            routine = started.id
        try:
            run = await client.runs.wait(routine, timeout_s=_WAIT_S)
        except CellwrightError as error:
            if not TIMEOUT.matches(error):
                raise
            return [f"{render_run(await client.runs.get(routine))}\nTo wait on, run again with routine={routine}."]
        text = render_run(run)
        text = text[:_MAX_CHARS] + f"\n(More: GET /v1/runs/{run.id}.)" * (len(text) > _MAX_CHARS)
        if not run.error:
            return [text]
        with suppress(CellwrightError):
            if run.session_id and (await client.sessions.get(run.session_id)).info.status == "running":
                text += f"\nIts session is open. Finish the job there, then save with routine={run.id} to repair it."
        return [Failure(f"{text}\n{run.error.snapshot or ''}".strip())]


class Fork(SessionTool):
    """A new session in this one's state, now or after action `seq`."""

    name = "fork"
    seq: int | None = None

    async def run(self, context: Context) -> Reply:
        session = await self.handle(context).fork(self.seq)
        context.opened.add(session.id)
        return [f"Session: {session.id}\n{render_step(await session.act([]), 0)}"]
