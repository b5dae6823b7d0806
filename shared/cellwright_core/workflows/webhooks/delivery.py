"""Works through the outbox, with retries.

A worker waits only a moment for an endpoint. A slower attempt goes on in the background and writes its own outcome,
and the task looks again once it must have ended. So slow endpoints, however many, hold no workers.
"""

import asyncio
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Row, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Actor
from cellwright_core.domains.webhooks.requests import send
from cellwright_core.domains.webhooks.settings import webhook_settings
from cellwright_core.domains.webhooks.tables import deliveries, webhooks
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now
from cellwright_core.plane import Plane
from cellwright_wire.webhooks import DeliveryAttempt

_WORKER_WAITS_S = 0.25
_MOST_AT_ONCE = 16
_BACKLOG_SPACING = timedelta(seconds=0.05)

_Due = Row[*tuple[Any, ...]]


@dataclass
class _Traffic:
    """This process's traffic to one endpoint."""

    sending: set[str] = field(default_factory=set)
    backlog_until: datetime = field(default_factory=now)


class Deliverer:
    def __init__(self) -> None:
        self._traffic: dict[str, _Traffic] = {}

    async def deliver(self, plane: Plane, delivery_id: str) -> datetime | None:
        due = await plane.db.read(_pending, delivery_id)
        if due is None:
            return None
        if due.disabled_reason:
            await plane.db.write(_give_up, delivery_id)
            return None
        if due.next_attempt_at > now():
            later: datetime = due.next_attempt_at
            return later
        sealed = [
            due.sealed_secret,
            *([due.sealed_previous] if due.previous_until and due.previous_until > now() else []),
        ]
        secrets = [(await plane.secrets.unseal(due.workspace_id, due.webhook_id, each)).decode() for each in sealed]

        traffic = self._traffic.setdefault(due.webhook_id, _Traffic())
        if len(traffic.sending) >= _MOST_AT_ONCE or delivery_id in traffic.sending:
            # Spaced out, so that a long backlog does not fill the queue with its own polling.
            traffic.backlog_until = max(traffic.backlog_until, now()) + _BACKLOG_SPACING
            return traffic.backlog_until
        traffic.sending.add(delivery_id)
        attempt = plane.background.spawn(self._attempt(plane, due, secrets, traffic))
        await asyncio.wait([attempt], timeout=_WORKER_WAITS_S)
        if attempt.done():
            return attempt.result()
        return now() + timedelta(seconds=webhook_settings().webhook_timeout_s + 1)

    async def _attempt(self, plane: Plane, due: _Due, secrets: list[str], traffic: _Traffic) -> datetime | None:
        try:
            attempt = await send(plane.settings, due.url, secrets, due.event_id, due.body)
            return await plane.db.write_unsynced(_note_attempt, due, attempt)
        finally:
            traffic.sending.discard(due.id)
            if not traffic.sending:
                del self._traffic[due.webhook_id]


async def forget_old_deliveries(db: Database) -> None:
    old = deliveries.c.created_at < now() - timedelta(days=webhook_settings().webhook_log_days)
    await db.write(lambda conn: conn.execute(deliveries.delete().where(old, deliveries.c.status != "pending")))


def _pending(conn: Connection, delivery_id: str) -> _Due | None:
    endpoint = [column for column in webhooks.c if column.name not in deliveries.c]
    query = select(deliveries, *endpoint).join_from(deliveries, webhooks)
    return conn.execute(query.where(deliveries.c.id == delivery_id, deliveries.c.status == "pending")).first()


def _give_up(conn: Connection, delivery_id: str) -> None:
    conn.execute(
        deliveries.update().where(deliveries.c.id == delivery_id).values(status="failed", next_attempt_at=None)
    )


def _note_attempt(conn: Connection, due: _Due, attempt: DeliveryAttempt) -> datetime | None:
    """Returns the time of the next attempt, if there is to be one."""
    succeeded = attempt.status is not None and 200 <= attempt.status < 300
    disabled = _note_health(conn, due, attempt, succeeded=succeeded)
    pauses_s = webhook_settings().webhook_retry_s[len(due.attempts) :]
    again = None
    if pauses_s and not succeeded and not disabled and due.event_type != "ping":
        again = now() + timedelta(seconds=pauses_s[0] * random.uniform(1, 1.1))
    conn.execute(
        deliveries.update()
        .where(deliveries.c.id == due.id, deliveries.c.status == "pending")
        .values(
            status="succeeded" if succeeded else "pending" if again else "failed",
            attempts=[*due.attempts, attempt.model_dump(mode="json")],
            next_attempt_at=again,
        )
    )
    return again


def _note_health(conn: Connection, due: _Due, attempt: DeliveryAttempt, *, succeeded: bool) -> bool:
    """Whether the endpoint is now disabled."""
    unchanged = (webhooks.c.id == due.webhook_id) & (webhooks.c.url == due.url) & webhooks.c.disabled_reason.is_(None)
    endpoint = webhooks.update().where(unchanged)
    if succeeded:
        conn.execute(endpoint.where(webhooks.c.failing_since.is_not(None)).values(failing_since=None))
        return False
    conn.execute(endpoint.where(webhooks.c.failing_since.is_(None)).values(failing_since=attempt.at))
    reason = "It answered 410 Gone."
    if attempt.status != 410:
        since = now() - timedelta(seconds=webhook_settings().webhook_disable_after_s)
        endpoint = endpoint.where(webhooks.c.failing_since < since)
        reason = f"Every delivery since {since:%Y-%m-%d} failed."
    if not conn.execute(endpoint.values(disabled_reason=reason)).rowcount:
        return False
    record(conn, Actor(due.workspace_id), "webhook.disabled", due.webhook_id, {"reason": reason})
    return True
