"""The plans, as Stripe's products and prices. A price names its plan in its metadata, which outlasts a new amount."""

from decimal import Decimal
from typing import TYPE_CHECKING

from cellwright_core.domains.billing.plans import billing_settings
from cellwright_wire.billing import BILLING_NOT_CONFIGURED, Plan
from cellwright_wire.errors import INVALID_REQUEST

if TYPE_CHECKING:
    from stripe import Price, StripeClient
    from stripe.params import PriceCreateParams

METER_EVENT = "cellwright_overage_seconds"
PLAN_TAG = "cellwright_plan"
_PORTAL = "Cellwright"


def prices_of(client: "StripeClient", plan: Plan) -> list["Price"]:
    """The monthly price, then the metered one if the plan has overage."""
    if plan.price_cents is None:
        raise INVALID_REQUEST(f"plan: {plan.id} is not for sale. To stop paying, cancel in the billing portal.")
    wanted = _wanted_prices(plan, meter_id="")
    found = _current_prices(client, plan)
    if not all(_matches(found.get(price["lookup_key"]), price) for price in wanted):
        raise BILLING_NOT_CONFIGURED("Stripe's prices are not the plan's. Run `cellwright admin stripe-setup`.")
    return [found[price["lookup_key"]] for price in wanted]


def is_metered(price: "Price") -> bool:
    return getattr(price.recurring, "usage_type", None) == "metered"


def find_meter(client: "StripeClient") -> str | None:
    meters = client.v1.billing.meters.list({"status": "active"}).auto_paging_iter()
    return next((meter.id for meter in meters if meter.event_name == METER_EVENT), None)


def portal_configuration(client: "StripeClient") -> str:
    """Plans are changed through our API and not here, since each is a pair of prices, one of them metered."""
    configurations = client.v1.billing_portal.configurations
    for existing in configurations.list({"active": True}).auto_paging_iter():
        if existing.name == _PORTAL:
            return existing.id
    return configurations.create(
        {
            "name": _PORTAL,
            "features": {
                "invoice_history": {"enabled": True},
                "payment_method_update": {"enabled": True},
                "customer_update": {"enabled": True, "allowed_updates": ["address", "email", "name", "tax_id"]},
                "subscription_cancel": {"enabled": True, "mode": "at_period_end"},
            },
        }
    ).id


def set_up_catalog(client: "StripeClient") -> list[str]:
    """Creates what Stripe lacks, and returns the lookup keys of the new prices. Subscribers keep their old ones."""
    meter_id, made = find_meter(client) or _create_meter(client), []
    portal_configuration(client)
    for plan in billing_settings().plans:
        found = _current_prices(client, plan)
        for price in _wanted_prices(plan, meter_id):
            old = found.get(price["lookup_key"])
            if _matches(old, price):
                continue
            if old is not None:
                price["product"] = str(old.product)
                del price["product_data"]
            client.v1.prices.create(price)
            made.append(price["lookup_key"])
    return made


def _create_meter(client: "StripeClient") -> str:
    return client.v1.billing.meters.create(
        {
            "display_name": "Browser seconds past the plan",
            "event_name": METER_EVENT,
            "default_aggregation": {"formula": "sum"},
        }
    ).id


def _wanted_prices(plan: Plan, meter_id: str) -> list["PriceCreateParams"]:
    if plan.price_cents is None:
        return []
    name = f"Cellwright {plan.name or plan.id}"
    monthly: PriceCreateParams = {
        "currency": billing_settings().currency.lower(),
        "lookup_key": f"cellwright.{plan.id}.monthly",
        "transfer_lookup_key": True,
        "metadata": {PLAN_TAG: plan.id},
        "product_data": {"name": name},
        "recurring": {"interval": "month"},
        "unit_amount_decimal": Decimal(plan.price_cents),
    }
    if plan.overage_cents_per_hour is None:
        return [monthly]
    metered: PriceCreateParams = {
        **monthly,
        "lookup_key": f"cellwright.{plan.id}.overage",
        "product_data": {"name": f"{name}: extra browser time", "unit_label": "second"},
        "recurring": {"interval": "month", "usage_type": "metered", "meter": meter_id},
        "unit_amount_decimal": round(Decimal(plan.overage_cents_per_hour) / 3600, 12),  # Stripe's most places.
    }
    return [monthly, metered]


def _current_prices(client: "StripeClient", plan: Plan) -> dict[str | None, "Price"]:
    lookup_keys = [f"cellwright.{plan.id}.monthly", f"cellwright.{plan.id}.overage"]
    return {price.lookup_key: price for price in client.v1.prices.list({"lookup_keys": lookup_keys, "active": True})}


def _matches(price: "Price | None", wanted: "PriceCreateParams") -> bool:
    return (
        price is not None
        and price.currency == wanted["currency"]
        and price.unit_amount_decimal == wanted["unit_amount_decimal"]
    )
