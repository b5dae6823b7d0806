import asyncio
from datetime import timedelta
from unittest import mock

from sqlalchemy import select

from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.repository import TaskKind, add_task, claim_task, postpone_task
from cellwright_core.infra.tasks.tables import tasks
from cellwright_jobs import runner
from cellwright_jobs.duties import Handles

KIND = TaskKind("example")


async def new_task(db):
    await db.write(add_task, KIND, "subject")
    return await db.read(lambda conn: conn.scalar(select(tasks.c.id)))


def take_over(conn, task_id):
    conn.execute(tasks.update().values(not_before=None))
    return claim_task(conn, task_id)


async def test_a_worker_that_has_lost_its_lease_stops_even_if_a_cancellation_is_dropped(open_bare):
    started, stopped = asyncio.Event(), asyncio.Event()

    async def handler(_plane, _subject):
        started.set()
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    async with open_bare() as plane, asyncio.timeout(20):
        task_id = await new_task(plane.db)
        with mock.patch.object(runner, "_RENEW_S", 0.05):
            running = asyncio.create_task(runner.Runner(plane, [Handles(KIND, handler)]).run(task_id))
            await started.wait()
            successor = await plane.db.write(take_over, task_id)
            await running
        assert stopped.is_set()
        assert await plane.db.write(postpone_task, successor, now()), "the successor's claim was touched"


async def test_a_worker_that_has_only_just_reached_the_database_takes_nothing_over(open_bare):
    handler = mock.AsyncMock(return_value=None)
    async with open_bare() as plane, asyncio.timeout(20):
        task_id = await new_task(plane.db)
        holder = await plane.db.write(claim_task, task_id)
        await plane.db.write(postpone_task, holder, now() - timedelta(seconds=1))
        with mock.patch.object(runner, "_RENEW_S", 0):
            worker = runner.Runner(plane, [Handles(KIND, handler)])
            await worker.run(task_id)
            assert not handler.called
            while not handler.called:
                await worker.run(task_id)
                await asyncio.sleep(0.05)
