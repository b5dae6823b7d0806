"""A workspace's plan, beside the hours and seats that it has used."""

from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from cellwright_core.domains.billing.plans import billing_settings, plan_of
from cellwright_core.domains.billing.stripe_client import payments_enabled
from cellwright_core.domains.billing.tables import customers
from cellwright_core.domains.teams.invitations import seats_used
from cellwright_core.domains.usage.repository import seconds_this_month
from cellwright_core.domains.workspaces.repository import get_workspace
from cellwright_wire.billing import Billing, Subscription

if TYPE_CHECKING:
    pass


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
