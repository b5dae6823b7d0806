"""Runs one task from its SQL row, and finds the tasks that RQ has lost."""

import asyncio
import time
from datetime import datetime, timedelta
from functools import partial
from typing import get_args

import structlog
from sqlalchemy import Connection

from cellwright_core.infra.database.restores import pending_restore
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.outages import explain
from cellwright_core.infra.tasks.repository import (
    LEASE,
    Claim,
    QueueName,
    claim_task,
    finish_task,
    park_task,
    postpone_task,
    renew_lease,
    take_overdue,
)
from cellwright_core.plane import Plane
from cellwright_jobs.duties import Every, Handles
from cellwright_plumbing.background import cancel_tasks, log_failure
from cellwright_wire.errors import NotFoundError, UnavailableError

log = structlog.get_logger()

_SWEEP_S = 0.5
_MAX_BACKLOG = 200
_RENEW_S = LEASE.total_seconds() / 3
_RENEW_AGAIN_S = 0.25
_CANCEL_AGAIN_S = 0.5


class Runner:
    def __init__(self, plane: Plane, duties: list[Handles | Every]) -> None:
        self._plane = plane
        self._duties = {duty.kind.name: duty for duty in duties if isinstance(duty, Handles)}
        self._running: set[str] = set()
        self._reached_at = self._steady_since = time.time()  # The monotonic clock stops while a machine sleeps.
        plane.background.every(_SWEEP_S, self._watch_database)
        plane.background.every(_SWEEP_S, self._sweep)
        for duty in duties:
            if isinstance(duty, Every):
                plane.background.every(min(duty.seconds, 10), partial(self._take_turn, duty))

    async def run(self, task_id: str) -> None:
        if task_id in self._running:  # Its lease has lapsed, but it is alive.
            return
        self._running.add(task_id)
        try:
            if claim := await self._plane.db.write_unsynced(self._claim, task_id):
                await self._hold(claim)
        finally:
            self._running.discard(task_id)

    def _claim(self, conn: Connection, task_id: str) -> Claim | None:
        claim = claim_task(conn, task_id, untried_only=not self._is_steady())
        if claim and self._plane.restore and not self._on_copy(claim.kind) and pending_restore(conn, lock=True):
            log.info("task waits until this copy goes live", kind=claim.kind, subject=claim.subject)
            park_task(conn, claim)
            return None
        return claim

    def _on_copy(self, kind: str) -> bool:
        return kind in self._duties and self._duties[kind].on_copy

    async def _hold(self, claim: Claim) -> None:
        """The handler runs for as long as the claim holds."""
        handling, renewing = asyncio.create_task(self._handle(claim)), asyncio.create_task(self._renew(claim))
        try:
            await asyncio.wait([handling, renewing], return_when=asyncio.FIRST_COMPLETED)
            finished = handling.done()
        finally:
            await cancel_tasks([handling, renewing], _CANCEL_AGAIN_S)
        if not finished:
            log.warning("task stopped, as another worker took it over", kind=claim.kind, subject=claim.subject)
            return
        again, failure = handling.result()
        if again is None:
            await self._plane.db.write_unsynced(finish_task, claim)
        else:
            await self._plane.db.write_unsynced(postpone_task, claim, again, failure)

    async def _handle(self, claim: Claim) -> tuple[datetime | None, str | None]:
        """When to run it again, if at all, and why it failed."""
        try:
            return await self._duties[claim.kind].handler(self._plane, claim.subject), None
        except NotFoundError as gone:
            log.info("task dropped with its subject", kind=claim.kind, subject=claim.subject, reason=str(gone))
            return None, None
        except Exception as error:
            failure = explain(error)
            log.warning("task failed", kind=claim.kind, subject=claim.subject, error=str(failure))
            # What waits out an outage must be back soon after it. What is broken need not hurry.
            longest_s = 4 if isinstance(failure, UnavailableError) else 600
            return now() + timedelta(seconds=min(2 ** min(claim.attempts - 2, 10), longest_s)), str(failure)

    async def _renew(self, claim: Claim) -> None:
        """Returns once the lease is another's."""
        pause_s = _RENEW_S
        while True:
            await asyncio.sleep(pause_s)
            try:
                if not await self._plane.db.write_unsynced(renew_lease, claim):
                    return
                pause_s = _RENEW_S
            except Exception as error:
                if pause_s == _RENEW_S:
                    log_failure("renewing a task's lease", explain(error))
                pause_s = _RENEW_AGAIN_S

    async def _watch_database(self) -> None:
        await self._plane.db.write_unsynced(lambda conn: conn.exec_driver_sql("SELECT 1").scalar())
        if self._lost_touch():
            self._steady_since = time.time()
        self._reached_at = time.time()

    def _lost_touch(self) -> bool:
        return not 0 <= time.time() - self._reached_at < LEASE.total_seconds() / 2

    def _is_steady(self) -> bool:
        """A lease that lapsed while the database was away says nothing of its worker, which gets time to renew it."""
        return not self._lost_touch() and time.time() - self._steady_since > _RENEW_S + 1

    async def _sweep(self) -> None:
        dispatcher = self._plane.dispatcher
        for queue in get_args(QueueName):
            room = _MAX_BACKLOG - await self._plane.redis.llen(dispatcher.queue(queue).key)
            if room > 0 and (overdue := await self._plane.db.write_unsynced(take_overdue, queue, room)):
                dispatcher.soon([(queue, task_id) for task_id in overdue])

    async def _take_turn(self, duty: Every) -> None:
        if not duty.on_copy and await self._plane.pending_restore():
            return
        turn = f"cw:turn:{duty.name}"
        if await self._plane.redis.set(turn, 1, nx=True, px=int(duty.seconds * 900)):
            await duty.work(self._plane)
