"""Stripe's customers, and the plans that the operator grants, in SQL."""

from typing import TYPE_CHECKING

from sqlalchemy import Connection, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.billing.plans import get_plan
from cellwright_core.domains.billing.tables import customers
from cellwright_core.domains.callers.identity import the_operator
from cellwright_core.domains.workspaces.repository import lock_workspace
from cellwright_core.domains.workspaces.tables import workspaces

if TYPE_CHECKING:
    pass


if TYPE_CHECKING:
    pass


def grant_plan(conn: Connection, workspace_id: str, plan_id: str) -> None:
    before = lock_workspace(conn, workspace_id).plan
    conn.execute(workspaces.update().where(workspaces.c.id == workspace_id).values(plan=get_plan(plan_id).id))
    record(conn, the_operator(workspace_id), "billing.plan_changed", workspace_id, {"from": before, "to": plan_id})


def customer_of(conn: Connection, workspace_id: str) -> str | None:
    customer_id: str | None = conn.scalar(
        select(customers.c.customer_id).where(customers.c.workspace_id == workspace_id)
    )
    return customer_id
