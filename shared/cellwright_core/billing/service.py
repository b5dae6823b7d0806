"""Buying, changing and looking at a workspace's plan."""

from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from cellwright_core.accounts.settings import console_url
from cellwright_core.audit.service import record, the_operator
from cellwright_core.billing.catalog import portal_configuration, prices_of
from cellwright_core.billing.plan_changes import change_prices
from cellwright_core.billing.plans import billing_settings, get_plan, plan_of
from cellwright_core.billing.stripe_client import payments_enabled, with_stripe
from cellwright_core.billing.subscriptions import customer_of, expire_checkouts, open_subscriptions, sync_subscription
from cellwright_core.billing.tables import customers
from cellwright_core.keys.auth import Caller
from cellwright_core.plane import Plane
from cellwright_core.store.schema import upsert
from cellwright_core.teams.invitations import seats_used
from cellwright_core.usage.months import seconds_this_month
from cellwright_core.workspaces.service import get_workspace, lock_workspace
from cellwright_core.workspaces.tables import workspaces
from cellwright_wire.billing import Billing, Confirmation, StripePage, Subscription
from cellwright_wire.errors import CONFLICT

if TYPE_CHECKING:
    from stripe import StripeClient
    from stripe.params.checkout import SessionCreateParamsLineItem


def describe_billing(conn: Connection, workspace_id: str) -> Billing:
    query = select(customers).where(customers.c.workspace_id == workspace_id, customers.c.status.is_not(None))
    subscription = conn.execute(query).mappings().first()
    return Billing(
        plan=plan_of(get_workspace(conn, workspace_id)),
        currency=billing_settings().currency.lower(),
        payments_enabled=payments_enabled(),
        subscription=None if subscription is None else Subscription.model_validate(subscription),
        hours_used=seconds_this_month(conn, workspace_id) / 3600,
        seats_used=seats_used(conn, workspace_id),
    )


def grant_plan(conn: Connection, workspace_id: str, plan_id: str) -> None:
    before = lock_workspace(conn, workspace_id).plan
    conn.execute(workspaces.update().where(workspaces.c.id == workspace_id).values(plan=get_plan(plan_id).id))
    record(conn, the_operator(workspace_id), "billing.plan_changed", workspace_id, {"from": before, "to": plan_id})


async def start_checkout(plane: Plane, caller: Caller, plan_id: str) -> StripePage:
    await plane.require_live()
    plan, back = get_plan(plan_id), console_url(plane, "billing")
    prices = await with_stripe(lambda client: prices_of(client, plan))
    customer_id = await _ensure_customer(plane, caller.workspace_id)

    def start(client: "StripeClient") -> StripePage:
        expire_checkouts(client, customer_id)
        if open_subscriptions(client, customer_id):
            raise CONFLICT("This workspace has a subscription. Change its plan, or settle it in the billing portal.")
        items: list[SessionCreateParamsLineItem] = [{"price": price.id} for price in prices]
        items[0]["quantity"] = 1  # A metered price takes none.
        page = client.v1.checkout.sessions.create(
            {
                "mode": "subscription",
                "customer": customer_id,
                "client_reference_id": caller.workspace_id,
                "line_items": items,
                "success_url": f"{back}?checkout=done",
                "cancel_url": back,
            }
        )
        assert page.url is not None
        return StripePage(url=page.url)

    page = await with_stripe(start)
    await plane.db.write(record, caller, "billing.checkout_started", caller.workspace_id, {"plan": plan.id})
    return page


async def open_portal(plane: Plane, workspace_id: str) -> StripePage:
    await plane.require_live()
    back, customer_id = console_url(plane, "billing"), await _ensure_customer(plane, workspace_id)
    page = await with_stripe(
        lambda client: client.v1.billing_portal.sessions.create(
            {"customer": customer_id, "configuration": portal_configuration(client), "return_url": back}
        )
    )
    return StripePage(url=page.url)


async def change_plan(plane: Plane, caller: Caller, plan_id: str) -> Confirmation | None:
    """At once and prorated. If the difference cannot be charged, or until it is confirmed, nothing changes."""
    await plane.require_live()
    plan = get_plan(plan_id)
    customer_id = await plane.db.read(customer_of, caller.workspace_id)

    def change(client: "StripeClient") -> Confirmation | None:
        prices = prices_of(client, plan)
        if customer_id is None or not (subscriptions := open_subscriptions(client, customer_id)):
            raise CONFLICT("This workspace has no subscription. Start one through /v1/billing/checkout.")
        return change_prices(client, subscriptions[0], prices)

    confirmation = await with_stripe(change)
    details = {"plan": plan.id, "needs_confirmation": confirmation is not None}
    await plane.db.write(record, caller, "billing.plan_chosen", caller.workspace_id, details)
    await sync_subscription(plane, caller.workspace_id)
    return confirmation


async def _ensure_customer(plane: Plane, workspace_id: str) -> str:
    if customer_id := await plane.db.read(customer_of, workspace_id):
        return customer_id
    workspace = await plane.db.read(get_workspace, workspace_id)
    customer = await with_stripe(
        lambda client: client.v1.customers.create({"name": workspace.name, "metadata": {"workspace_id": workspace_id}})
    )

    def keep_first(conn: Connection) -> str:
        statement = upsert(conn, customers).values(workspace_id=workspace_id, customer_id=customer.id)
        conn.execute(statement.on_conflict_do_nothing())
        return customer_of(conn, workspace_id) or customer.id

    return await plane.db.write(keep_first)
