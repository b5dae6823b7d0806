"""Buying, changing and looking at a workspace's plan."""

from typing import TYPE_CHECKING

from sqlalchemy import Connection

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.billing.catalog import portal_configuration, prices_of
from cellwright_core.domains.billing.plan_changes import change_prices
from cellwright_core.domains.billing.plans import get_plan
from cellwright_core.domains.billing.repository import customer_of
from cellwright_core.domains.billing.stripe_client import with_stripe
from cellwright_core.domains.billing.subscriptions import expire_checkouts, open_subscriptions, sync_subscription
from cellwright_core.domains.billing.tables import customers
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.workspaces.repository import get_workspace
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import upsert
from cellwright_core.infra.settings import PlaneSettings
from cellwright_wire.billing import Confirmation, StripePage
from cellwright_wire.errors import CONFLICT

if TYPE_CHECKING:
    from stripe import StripeClient
    from stripe.params.checkout import SessionCreateParamsLineItem


async def start_checkout(db: Database, settings: PlaneSettings, caller: Caller, plan_id: str) -> StripePage:
    plan, back = get_plan(plan_id), settings.console_url(f"{caller.workspace_id}/billing")
    prices = await with_stripe(lambda client: prices_of(client, plan))
    customer_id = await _ensure_customer(db, caller.workspace_id)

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
    await db.write(record, caller, "billing.checkout_started", caller.workspace_id, {"plan": plan.id})
    return page


async def open_portal(db: Database, settings: PlaneSettings, workspace_id: str) -> StripePage:
    back, customer_id = settings.console_url(f"{workspace_id}/billing"), await _ensure_customer(db, workspace_id)
    page = await with_stripe(
        lambda client: client.v1.billing_portal.sessions.create(
            {"customer": customer_id, "configuration": portal_configuration(client), "return_url": back}
        )
    )
    return StripePage(url=page.url)


async def change_plan(db: Database, caller: Caller, plan_id: str) -> Confirmation | None:
    """At once and prorated. If the difference cannot be charged, or until it is confirmed, nothing changes."""
    plan = get_plan(plan_id)
    customer_id = await db.read(customer_of, caller.workspace_id)

    def change(client: "StripeClient") -> Confirmation | None:
        prices = prices_of(client, plan)
        if customer_id is None or not (subscriptions := open_subscriptions(client, customer_id)):
            raise CONFLICT("This workspace has no subscription. Start one through /v1/billing/checkout.")
        return change_prices(client, subscriptions[0], prices)

    confirmation = await with_stripe(change)
    details = {"plan": plan.id, "needs_confirmation": confirmation is not None}
    await db.write(record, caller, "billing.plan_chosen", caller.workspace_id, details)
    await sync_subscription(db, caller.workspace_id)
    return confirmation


async def cancel_subscription(db: Database, caller: Caller) -> None:
    """The plan holds until the end of the period that is paid for."""
    customer_id = await db.read(customer_of, caller.workspace_id)

    def cancel(client: "StripeClient") -> None:
        if customer_id is None or not (subscriptions := open_subscriptions(client, customer_id)):
            raise CONFLICT("This workspace has no subscription to cancel.")
        for subscription in subscriptions:
            client.v1.subscriptions.update(subscription.id, {"cancel_at_period_end": True})

    await with_stripe(cancel)
    await db.write(record, caller, "billing.cancelled", caller.workspace_id)
    await sync_subscription(db, caller.workspace_id)


async def _ensure_customer(db: Database, workspace_id: str) -> str:
    if customer_id := await db.read(customer_of, workspace_id):
        return customer_id
    workspace = await db.read(get_workspace, workspace_id)
    customer = await with_stripe(
        lambda client: client.v1.customers.create({"name": workspace.name, "metadata": {"workspace_id": workspace_id}})
    )

    def keep_first(conn: Connection) -> str:
        statement = upsert(conn, customers).values(workspace_id=workspace_id, customer_id=customer.id)
        conn.execute(statement.on_conflict_do_nothing())
        return customer_of(conn, workspace_id) or customer.id

    return await db.write(keep_first)
