"""Meters each placement of a session as it ends, and counts it against its workspace's plan."""

from datetime import datetime

from sqlalchemy import Connection

from cellwright_core.domains.billing.overage import REPORT_OVERAGE
from cellwright_core.domains.billing.plans import pays_for_overage, plan_of
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.sessions.service import emit_session
from cellwright_core.domains.usage.repository import add_to_month, month_of
from cellwright_core.domains.usage.tables import session_usage
from cellwright_core.domains.webhooks.outbox import emit
from cellwright_core.domains.workspaces.repository import get_workspace
from cellwright_core.infra.database.schema import upsert
from cellwright_core.infra.tasks.repository import add_task

_THRESHOLDS = (80, 100)


def record_session_usage(conn: Connection, row: SessionRow) -> bool:
    """One row and one `session.closed` for each closed session, however often this runs. True the first time."""
    assert row.ended_at is not None
    if not _record(conn, row, row.id, row.ended_at, row.egress_bytes or 0):
        return False
    emit_session(conn, "session.closed", row)
    return True


def record_placement_usage(conn: Connection, row: SessionRow, until: datetime) -> None:
    """As the session falls asleep, so that its time counts in the month in which it was used."""
    _record(conn, row, f"{row.id}/{row.placement}", until, 0)


def _record(conn: Connection, row: SessionRow, usage_id: str, until: datetime, egress_bytes: int) -> bool:
    seconds = row.placed_seconds(until)
    statement = upsert(conn, session_usage).values(
        session_id=usage_id,
        workspace_id=row.workspace_id,
        key_id=row.key_id,
        ended_at=until,
        instance_seconds=seconds,
        egress_bytes=egress_bytes,
    )
    if conn.execute(statement.on_conflict_do_nothing().returning(session_usage.c.session_id)).first() is None:
        return False
    _count_against_plan(conn, row, usage_id, month_of(until), seconds)
    return True


def _count_against_plan(conn: Connection, row: SessionRow, usage_id: str, month: str, seconds: float) -> None:
    after = add_to_month(conn, row.workspace_id, month, seconds)
    before = round(after - seconds, 6)
    after = round(after, 6)
    workspace = get_workspace(conn, row.workspace_id)
    plan = plan_of(workspace)
    if plan.monthly_hours is None:
        return
    included = plan.monthly_hours * 3600
    for percent in _THRESHOLDS:
        if before < included * percent / 100 <= after:
            reached = {"percent": percent, "month": month, "hours_used": after / 3600}
            emit(
                conn, workspace.id, "usage.threshold", reached | {"plan": plan.id, "monthly_hours": plan.monthly_hours}
            )
    # Stripe is sent whole seconds. Rounding the totals, not each session, keeps their sum exact.
    overage_s = int(max(after - included, 0)) - int(max(before - included, 0))
    if overage_s and pays_for_overage(workspace):
        ours = session_usage.c.session_id == usage_id
        conn.execute(session_usage.update().where(ours).values(unreported_overage_s=overage_s))
        add_task(conn, REPORT_OVERAGE, usage_id)
