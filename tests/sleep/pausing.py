"""Runs one change on each of several sessions, as a replica would, and holds each before another of its steps.

    python -m tests.sleep.pausing sleep|wake|move SESSION...

A step is a call to SQL, to the slots in Redis, to storage or to the node. It prints how many ran to their end
without being held, and lets the others go on once it is sent a line.
"""

import asyncio
import sys
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar

from cellwright_core.domains.sessions.repository import load_session
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.plane import open_plane
from cellwright_core.workflows.placements.wake import wake_session
from cellwright_core.workflows.sessions.sleep import sleep_session
from cellwright_protocol.nodes import Sleep
from cellwright_wire.errors import CellwrightError

steps_left = ContextVar("steps_left")


async def main(change, *session_ids):
    go_on, held = asyncio.Event(), []

    async def step():
        if left := steps_left.get(None):
            left[0] -= 1
            if left[0] == -1:
                held.append(left)
                await go_on.wait()

    def pausing(call):
        async def paused(*arguments, **options):
            await step()
            return await call(*arguments, **options)

        return paused

    async def run(number, row):
        steps_left.set([number])
        with suppress(CellwrightError):
            if change != "wake":
                await sleep_session(plane, row, Sleep(wait_s=5))
            if change != "sleep":
                await wake_session(plane, row.id)

    async with open_plane(PlaneSettings()) as plane:
        rows = [await plane.db.read(load_session, session_id) for session_id in session_ids]
        stream = plane.nodes.stream

        @asynccontextmanager
        async def paused_stream(*arguments, **options):
            await step()
            async with stream(*arguments, **options) as response:
                yield response

        plane.nodes.stream = paused_stream
        steps = {plane.db: "write write_unsynced", plane.slots: "reserve confirm release", plane.storage: "put"}
        for owner, names in steps.items():
            for name in names.split():
                setattr(owner, name, pausing(getattr(owner, name)))
        tasks = [asyncio.create_task(run(number, row)) for number, row in enumerate(rows)]
        while len(held) + sum(task.done() for task in tasks) < len(tasks):
            await asyncio.sleep(0.05)
        print(sum(task.done() for task in tasks), flush=True)
        await asyncio.to_thread(sys.stdin.readline)
        go_on.set()
        await asyncio.gather(*tasks)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
