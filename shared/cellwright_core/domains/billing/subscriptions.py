"""Keeps each workspace on the plan that it pays for.

Stripe's events repeat, come out of order or never come. So an event only says whom to look at, the plan is always
taken from a fresh fetch, and a schedule fetches everyone.
"""

import random
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING

import structlog
from sqlalchemy import Connection, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.billing.overage import overage_is_counted
from cellwright_core.domains.billing.plan_changes import (
    carry_over_usage,
    drop_pending_change,
    leftover_item,
    plan_id_of,
    remove_item,
)
from cellwright_core.domains.billing.plans import billing_settings, find_plan
from cellwright_core.domains.billing.repository import customer_of
from cellwright_core.domains.billing.stripe_client import payments_enabled, with_stripe
from cellwright_core.domains.billing.tables import customers, stripe_events
from cellwright_core.domains.callers.identity import Actor
from cellwright_core.domains.workspaces.repository import lock_workspace
from cellwright_core.domains.workspaces.tables import workspaces
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_wire.billing import BILLING_NOT_CONFIGURED
from cellwright_wire.errors import NOT_FOUND

if TYPE_CHECKING:
    from stripe import StripeClient, Subscription

log = structlog.get_logger()


SYNC_SUBSCRIPTION = TaskKind("sync_subscription", "deliveries")
RECONCILE_S = 3600

# `past_due` keeps its plan while Stripe retries the payment. When that ends, Stripe makes it unpaid or canceled.
_ENTITLED = {"active", "trialing", "past_due"}
_ENDED = {"canceled", "incomplete_expired"}


@dataclass(frozen=True)
class _Standing:
    subscription_id: str | None = None
    status: str | None = None
    period_end: datetime | None = None
    cancel_at: datetime | None = None


def open_subscriptions(client: "StripeClient", customer_id: str) -> list["Subscription"]:
    return [found for found in _subscriptions(client, customer_id) if found.status not in _ENDED]


async def take_event(db: Database, body: bytes, signature: str | None) -> None:
    secret = billing_settings().stripe_webhook_secret
    if secret is None:
        raise BILLING_NOT_CONFIGURED("The operator has not set CELLWRIGHT_STRIPE_WEBHOOK_SECRET.")
    text = body.decode(errors="replace")
    event = await with_stripe(lambda client: client.construct_event(text, signature, secret.get_secret_value()))
    await db.write(_note_event, event.id, getattr(event.data.object, "customer", None))


async def sync_subscription(db: Database, workspace_id: str) -> None:
    customer_id, number = await db.write(_start_fetch, workspace_id)
    current = await with_stripe(lambda client: _fetch(client, customer_id))
    await db.write(_apply, workspace_id, number, *_standing_of(current))
    if current is None or current.status in _ENDED:
        return
    await with_stripe(lambda client: carry_over_usage(client, current))
    if (item := leftover_item(current)) and await overage_is_counted(db, workspace_id, customer_id):
        await with_stripe(lambda client: remove_item(client, current, item))


async def reconcile_subscriptions(db: Database) -> None:
    def schedule(conn: Connection) -> None:
        conn.execute(stripe_events.delete().where(stripe_events.c.received_at < now() - timedelta(days=30)))
        everyone = conn.scalars(select(customers.c.workspace_id)).all()
        spread_s = min(len(everyone) / 5, RECONCILE_S)  # Well inside Stripe's rate limit.
        for workspace_id in everyone:
            not_before = now() + timedelta(seconds=random.uniform(0, spread_s))
            add_task(conn, SYNC_SUBSCRIPTION, workspace_id, not_before=not_before)

    if payments_enabled():
        await db.write(schedule)


async def cancel_subscriptions(db: Database, workspace_id: str) -> bool:
    """At once, with a last invoice for any overage. False if Stripe is still counting that.

    They are then set to end with their period, when Stripe bills the overage by itself and does not renew them.
    """
    customer_id = await db.read(customer_of, workspace_id)
    if customer_id is None or not payments_enabled():
        return True
    counted = await overage_is_counted(db, workspace_id, customer_id)

    def cancel(client: "StripeClient") -> bool:
        expire_checkouts(client, customer_id)
        subscriptions = open_subscriptions(client, customer_id)
        for subscription in subscriptions:
            drop_pending_change(client, subscription)
            carry_over_usage(client, subscription)
            if counted:
                client.v1.subscriptions.cancel(subscription.id, {"invoice_now": True})
            elif not subscription.cancel_at_period_end:
                client.v1.subscriptions.update(subscription.id, {"cancel_at_period_end": True})
        return counted or not subscriptions

    return await with_stripe(cancel)


def expire_checkouts(client: "StripeClient", customer_id: str) -> None:
    """A page left open in another tab could still be paid, and start a subscription."""
    for page in client.v1.checkout.sessions.list({"customer": customer_id, "status": "open"}):
        client.v1.checkout.sessions.expire(page.id)


def _note_event(conn: Connection, event_id: str, customer_id: str | None) -> None:
    statement = upsert(conn, stripe_events).values(id=event_id, received_at=now()).on_conflict_do_nothing()
    is_new = conn.execute(statement.returning(stripe_events.c.id)).first() is not None
    workspace_id = conn.scalar(select(customers.c.workspace_id).where(customers.c.customer_id == customer_id))
    if is_new and workspace_id:
        add_task(conn, SYNC_SUBSCRIPTION, workspace_id)


def _start_fetch(conn: Connection, workspace_id: str) -> tuple[str, int]:
    counting = customers.update().where(customers.c.workspace_id == workspace_id)
    counting = counting.values(fetches_started=customers.c.fetches_started + 1)
    row = conn.execute(counting.returning(customers.c.customer_id, customers.c.fetches_started)).first()
    if row is None:
        raise NOT_FOUND("This workspace has no Stripe customer.")
    return row.customer_id, row.fetches_started


def _subscriptions(client: "StripeClient", customer_id: str) -> list["Subscription"]:
    """Those that are for one of our plans."""
    listed = client.v1.subscriptions.list({"customer": customer_id, "status": "all", "limit": 100})
    return [subscription for subscription in listed.auto_paging_iter() if plan_id_of(subscription)]


def _fetch(client: "StripeClient", customer_id: str) -> "Subscription | None":
    return max(
        _subscriptions(client, customer_id),
        key=lambda found: (found.status in _ENTITLED, found.status not in _ENDED, found.created),
        default=None,
    )


def _standing_of(current: "Subscription | None") -> tuple[str | None, _Standing]:
    if current is None:
        return None, _Standing()
    period_end = datetime.fromtimestamp(current["items"].data[0].current_period_end, UTC)
    cancel_at = datetime.fromtimestamp(current.cancel_at, UTC) if current.cancel_at else None
    standing = _Standing(
        current.id, current.status, period_end, period_end if current.cancel_at_period_end else cancel_at
    )
    return plan_id_of(current) if current.status in _ENTITLED else None, standing


def _apply(conn: Connection, workspace_id: str, number: int, plan_id: str | None, standing: _Standing) -> None:
    before = lock_workspace(conn, workspace_id).paid_plan
    latest = (customers.c.workspace_id == workspace_id) & (customers.c.fetch_applied < number)
    if not conn.execute(customers.update().where(latest).values(fetch_applied=number, **asdict(standing))).rowcount:
        return
    if plan_id and not find_plan(plan_id):
        log.error("a workspace pays for a plan that CELLWRIGHT_PLANS lacks", workspace=workspace_id, plan=plan_id)
    if plan_id != before:
        conn.execute(workspaces.update().where(workspaces.c.id == workspace_id).values(paid_plan=plan_id))
        details = {"from": before, "to": plan_id, "status": standing.status}
        record(conn, Actor(workspace_id, name="Stripe"), "billing.plan_changed", workspace_id, details)
