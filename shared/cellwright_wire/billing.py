"""Plans, and what a workspace pays."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from cellwright_wire.base import Name, Reply, Request
from cellwright_wire.errors import ErrorCode
from cellwright_wire.policy import MAX_DURATION_S

PLAN_LIMIT = ErrorCode("plan_limit", 402)
BILLING_NOT_CONFIGURED = ErrorCode("billing_not_configured", 409)
PAYMENT_FAILED = ErrorCode("payment_failed", 402)
STRIPE_REFUSED = ErrorCode("stripe_refused", 502)

PlanId = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^[A-Za-z0-9_-]{1,40}$")]


class Plan(Request):
    """A limit that is left out is no limit."""

    id: PlanId
    name: Name | None = None
    concurrency: int | None = Field(None, ge=1)
    max_duration_s: int = Field(MAX_DURATION_S, ge=1, le=MAX_DURATION_S)
    monthly_hours: float | None = Field(None, ge=0)
    retention_days: int = Field(30, ge=1, le=36_500)
    seats: int | None = Field(None, ge=1)
    price_cents: int | None = Field(None, ge=1, description="The monthly price. A plan with no price is not for sale.")
    overage_cents_per_hour: int | None = Field(
        None, ge=1, description="The price of an extra hour. Without one, sessions stop at monthly_hours."
    )


class PlanChoice(Request):
    plan: PlanId


class Subscription(Reply):
    status: str = Field(
        description="The subscription's status at Stripe: active, trialing, past_due, unpaid, canceled, ..."
    )
    period_end: datetime | None
    cancel_at: datetime | None


class Billing(Reply):
    plan: Plan
    currency: str
    payments_enabled: bool
    subscription: Subscription | None
    hours_used: float = Field(description="Use in this calendar month (UTC), running sessions included.")
    seats_used: int


class StripePage(Reply):
    url: str


class Confirmation(StripePage):
    expires_at: datetime


class PlanChange(Billing):
    confirmation: Confirmation | None = Field(
        description="Where a person must confirm the payment with their bank. The plan changes only once they have."
    )
