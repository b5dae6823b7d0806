"""Runs one task from its SQL row, and finds the tasks that RQ has lost."""

import asyncio
from datetime import timedelta
from functools import partial
from typing import get_args

import structlog

from cellwright_core.outages import explain
from cellwright_core.plane import Plane
from cellwright_core.store.schema import now
from cellwright_core.tasks.service import LEASE, Claim, QueueName, claim_task, finish_task, postpone_task, take_overdue
from cellwright_jobs.duties import Every, Handles
from cellwright_wire.background import log_failure
from cellwright_wire.errors import NotFoundError, UnavailableError

log = structlog.get_logger()

_SWEEP_S = 0.5
_MAX_BACKLOG = 200


class Runner:
    def __init__(self, plane: Plane, duties: list[Handles | Every]) -> None:
        self._plane = plane
        self._handlers = {duty.kind.name: duty.handler for duty in duties if isinstance(duty, Handles)}
        plane.background.every(_SWEEP_S, self._sweep)
        for duty in duties:
            if isinstance(duty, Every):
                plane.background.every(min(duty.seconds, 10), partial(self._take_turn, duty))

    async def run(self, task_id: str) -> None:
        db = self._plane.db
        claim = await db.write_unsynced(claim_task, task_id)
        if claim is None:
            return
        renewing = asyncio.create_task(self._renew(claim))
        again, failure = None, None
        try:
            again = await self._handlers[claim.kind](self._plane, claim.subject)
        except NotFoundError as gone:
            log.info("task dropped with its subject", kind=claim.kind, subject=claim.subject, reason=str(gone))
        except Exception as error:
            failure = explain(error)
            log.warning("task failed", kind=claim.kind, subject=claim.subject, error=str(failure))
            # What waits out an outage must be back soon after it. What is broken need not hurry.
            longest_s = 4 if isinstance(failure, UnavailableError) else 600
            again = now() + timedelta(seconds=min(2 ** min(claim.attempts - 2, 10), longest_s))
        finally:
            renewing.cancel()
        if again is None:
            await db.write_unsynced(finish_task, claim)
        else:
            await db.write_unsynced(postpone_task, claim, again, str(failure) if failure else None)

    async def _renew(self, claim: Claim) -> None:
        while True:
            await asyncio.sleep(LEASE.total_seconds() / 3)
            try:
                await self._plane.db.write_unsynced(postpone_task, claim, now() + LEASE)
            except Exception as error:
                log_failure("renewing a task's lease", explain(error))

    async def _sweep(self) -> None:
        dispatcher = self._plane.dispatcher
        for queue in get_args(QueueName):
            room = _MAX_BACKLOG - await self._plane.redis.llen(dispatcher.queue(queue).key)
            if room > 0 and (overdue := await self._plane.db.write_unsynced(take_overdue, queue, room)):
                dispatcher.soon([(queue, task_id) for task_id in overdue])

    async def _take_turn(self, duty: Every) -> None:
        turn = f"cw:turn:{duty.work.__module__}.{duty.work.__name__}"
        if await self._plane.redis.set(turn, 1, nx=True, px=int(duty.seconds * 900)):
            await duty.work(self._plane)
