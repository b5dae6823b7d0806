"""The plans that the operator offers."""

from functools import cache
from typing import Self

from pydantic import Field, SecretStr, model_validator

from cellwright_core.domains.workspaces.repository import Workspace
from cellwright_core.infra.settings import EnvSettings
from cellwright_wire.billing import Plan
from cellwright_wire.errors import INVALID_REQUEST


class BillingSettings(EnvSettings):
    plans: list[Plan] = Field(
        [Plan(id="default")],
        min_length=1,
        description="The plans that a workspace can be on. A new workspace is on the first.",
    )
    currency: str = Field(
        "usd", pattern=r"^[A-Za-z]{3}$", description="The currency of the plans. Prices are in its smallest unit."
    )
    stripe_secret_key: SecretStr | None = Field(None, description="The secret key of your Stripe account.")
    stripe_webhook_secret: SecretStr | None = Field(
        None, description="The signing secret of the Stripe endpoint that sends to `/v1/billing/stripe-events`."
    )
    stripe_api_url: str | None = Field(None, description="Another address for Stripe's API, for tests.")
    plan_check_s: float = Field(
        10, gt=0, description="How often running sessions are checked against their workspace's plan."
    )

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({plan.id for plan in self.plans}) < len(self.plans):
            raise ValueError("two of CELLWRIGHT_PLANS have the same id")
        return self


@cache
def billing_settings() -> BillingSettings:
    return BillingSettings()


def find_plan(plan_id: str | None) -> Plan | None:
    return next((plan for plan in billing_settings().plans if plan.id == plan_id), None)


def get_plan(plan_id: str) -> Plan:
    if plan := find_plan(plan_id):
        return plan
    raise INVALID_REQUEST(f"plan: choose one of {', '.join(plan.id for plan in billing_settings().plans)}")


def plan_of(workspace: Workspace) -> Plan:
    return find_plan(workspace.paid_plan) or find_plan(workspace.plan) or billing_settings().plans[0]


def pays_for_overage(workspace: Workspace) -> bool:
    paid = find_plan(workspace.paid_plan)
    return paid is not None and paid.overage_cents_per_hour is not None
