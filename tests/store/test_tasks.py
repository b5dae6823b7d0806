import asyncio
from datetime import timedelta

import pytest

from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.repository import (
    TaskKind,
    add_task,
    claim_task,
    finish_task,
    postpone_task,
    take_overdue,
)

KIND = TaskKind("example")
PAST = timedelta(seconds=1)


async def overdue_task(db):
    await db.write(add_task, KIND, "subject", not_before=now() - PAST)
    [task_id] = await db.write(take_overdue, "default", 10)
    return task_id


async def test_one_of_many_workers_gets_a_task(db):
    task_id = await overdue_task(db)
    claims = await asyncio.gather(*(db.write(claim_task, task_id) for _ in range(8)))
    assert [claim.subject for claim in claims if claim] == ["subject"]


async def test_a_worker_whose_lease_lapsed_cannot_finish_for_its_successor(db):
    task_id = await overdue_task(db)
    first = await db.write(claim_task, task_id)
    await db.write(postpone_task, first, now() - PAST)
    second = await db.write(claim_task, task_id)
    assert not await db.write(postpone_task, first, now())
    await db.write(finish_task, first)
    await db.write(postpone_task, second, now() - PAST)
    assert await db.write(take_overdue, "default", 10) == [task_id]


async def test_a_task_goes_with_the_transaction_that_failed(db):
    def fail(conn):
        add_task(conn, KIND, "subject", not_before=now() - PAST)
        raise RuntimeError

    with pytest.raises(RuntimeError):
        await db.write(fail)
    assert await db.write(take_overdue, "default", 10) == []
