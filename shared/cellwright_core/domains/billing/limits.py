"""What a workspace is entitled to."""

from dataclasses import dataclass

from sqlalchemy import Connection

from cellwright_core.domains.billing.plans import pays_for_overage, plan_of
from cellwright_core.domains.usage.repository import seconds_this_month
from cellwright_core.domains.workspaces.repository import Workspace
from cellwright_wire.billing import PLAN_LIMIT
from cellwright_wire.errors import NOT_FOUND


@dataclass(frozen=True)
class Limits:
    concurrency: int | None
    max_duration_s: int
    retention_days: int


def limits_of(conn: Connection, workspace: Workspace) -> Limits:
    plan = plan_of(workspace)
    concurrency = min((most for most in (workspace.max_sessions, plan.concurrency) if most is not None), default=None)
    return Limits(concurrency, plan.max_duration_s, plan.retention_days)


def out_of_hours(conn: Connection, workspace: Workspace) -> bool:
    hours = plan_of(workspace).monthly_hours
    if hours is None or pays_for_overage(workspace):
        return False
    return seconds_this_month(conn, workspace.id) >= hours * 3600


def admit_session(conn: Connection, workspace: Workspace, asked_duration_s: int | None) -> Limits:
    """The limits that a new session runs under. Raises if the workspace may not start one."""
    plan = plan_of(workspace)
    if workspace.deleted_at:
        raise NOT_FOUND("This workspace is being deleted.")
    if asked_duration_s and asked_duration_s > plan.max_duration_s:
        raise PLAN_LIMIT(
            f"The {plan.id} plan's max_duration_s is {plan.max_duration_s}. Ask for a shorter session, or change plan."
        )
    if out_of_hours(conn, workspace):
        raise PLAN_LIMIT(
            f"This workspace has used the {plan.id} plan's monthly_hours ({plan.monthly_hours:g}). "
            "Change plan, or wait for the first of the month (UTC)."
        )
    return limits_of(conn, workspace)


def admit_seat(workspace: Workspace, taken: int) -> None:
    plan = plan_of(workspace)
    if plan.seats is not None and taken >= plan.seats:
        raise PLAN_LIMIT(
            f"All of the {plan.id} plan's seats ({plan.seats}) are taken. "
            "Remove a member or an invitation, or change plan."
        )
