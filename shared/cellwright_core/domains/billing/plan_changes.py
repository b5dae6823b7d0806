"""Moves a subscription to another plan's prices. One that the bank wants confirmed waits in Stripe until it is paid."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from cellwright_core.domains.billing.catalog import PLAN_TAG, is_metered
from cellwright_wire.billing import Confirmation

if TYPE_CHECKING:
    from stripe import Invoice, Price, StripeClient, Subscription, SubscriptionItem
    from stripe.params import SubscriptionUpdateParams, SubscriptionUpdateParamsItem

_NEEDS_CONFIRMATION = {
    "authentication_required",
    "invoice_payment_intent_requires_action",
    "payment_intent_action_required",
    "subscription_payment_intent_requires_action",
}
_USAGE_TAG = "cellwright_usage_price"
"""On the invoice of a change that waits: the metered price whose usage so far it may hold."""


def change_prices(client: "StripeClient", subscription: "Subscription", prices: list["Price"]) -> Confirmation | None:
    """A metered price that the new plan lacks stays for now, since Stripe may still be counting its last usage."""
    from stripe import StripeError

    if subscription.pending_update:
        waiting = {item.price.id for item in subscription.pending_update.subscription_items or []}
        if prices[0].id in waiting and prices[0].id not in _price_ids(subscription):
            return _confirmation(subscription, client.v1.invoices.retrieve(str(subscription.latest_invoice)))
        drop_pending_change(client, subscription)
    held = {is_metered(item.price): item.id for item in _our_items(subscription)}
    items: list[SubscriptionUpdateParamsItem] = [
        {"id": held[is_metered(price)], "price": price.id} if is_metered(price) in held else {"price": price.id}
        for price in prices
        if price.id not in _price_ids(subscription)
    ]
    if not items:
        return None
    change: SubscriptionUpdateParams = {"items": items, "proration_behavior": "always_invoice"}
    try:  # This way a card that is declined leaves nothing behind, and Stripe says why.
        client.v1.subscriptions.update(subscription.id, {**change, "payment_behavior": "error_if_incomplete"})
        return None
    except StripeError as error:
        if not {error.code, getattr(error.error, "decline_code", None)} & _NEEDS_CONFIRMATION:
            raise
    changed = client.v1.subscriptions.update(subscription.id, {**change, "payment_behavior": "pending_if_incomplete"})
    if changed.pending_update is None:
        return None
    invoice = client.v1.invoices.retrieve(str(changed.latest_invoice))
    if metered := _metered_item(subscription):
        client.v1.invoices.update(invoice.id, {"metadata": {_USAGE_TAG: metered.price.id}})
    return _confirmation(changed, invoice)


def drop_pending_change(client: "StripeClient", subscription: "Subscription") -> None:
    if subscription.pending_update:
        client.v1.invoices.void_invoice(str(subscription.latest_invoice))


def carry_over_usage(client: "StripeClient", subscription: "Subscription") -> None:
    """Stripe discards the usage on the invoice of a change that was never confirmed, so it goes on the next one."""
    for invoice in client.v1.invoices.list({"subscription": subscription.id, "status": "void"}).auto_paging_iter():
        if invoice.metadata is None or _USAGE_TAG not in invoice.metadata:
            continue
        prices = [(line.pricing and line.pricing.price_details, line.amount) for line in invoice.lines.data]
        if owed := sum(amount for of, amount in prices if of and of.price == invoice.metadata[_USAGE_TAG]):
            client.v1.invoice_items.create(
                {
                    "customer": str(subscription.customer),
                    "subscription": subscription.id,
                    "amount": owed,
                    "currency": invoice.currency,
                    "description": "Extra browser time, from the invoice of a plan change that was not confirmed",
                },
                {"idempotency_key": f"carry over {invoice.id}"},
            )
        client.v1.invoices.update(invoice.id, {"metadata": {_USAGE_TAG: ""}})


def leftover_item(subscription: "Subscription") -> "SubscriptionItem | None":
    """The metered price of an earlier plan."""
    plans = {item.price.metadata[PLAN_TAG] for item in _our_items(subscription)}
    return _metered_item(subscription) if len(plans) > 1 and not subscription.pending_update else None


def remove_item(client: "StripeClient", subscription: "Subscription", item: "SubscriptionItem") -> None:
    client.v1.subscriptions.update(
        subscription.id,
        {"items": [{"id": item.id, "deleted": True}], "proration_behavior": "always_invoice"},
        {"idempotency_key": f"remove {item.id}"},
    )


def plan_id_of(subscription: "Subscription") -> str | None:
    monthly = (item.price for item in _our_items(subscription) if not is_metered(item.price))
    return next((str(price.metadata[PLAN_TAG]) for price in monthly), None)


def _our_items(subscription: "Subscription") -> list["SubscriptionItem"]:
    return [item for item in subscription["items"].data if PLAN_TAG in item.price.metadata]


def _metered_item(subscription: "Subscription") -> "SubscriptionItem | None":
    return next((item for item in _our_items(subscription) if is_metered(item.price)), None)


def _price_ids(subscription: "Subscription") -> set[str]:
    return {item.price.id for item in _our_items(subscription)}


def _confirmation(subscription: "Subscription", invoice: "Invoice") -> Confirmation:
    assert subscription.pending_update is not None
    assert invoice.hosted_invoice_url is not None
    expires_at = datetime.fromtimestamp(subscription.pending_update.expires_at, UTC)
    return Confirmation(url=invoice.hosted_invoice_url, expires_at=expires_at)
