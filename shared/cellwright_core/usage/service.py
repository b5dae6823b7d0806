"""Metering."""

from sqlalchemy import Connection

from cellwright_core.billing.overage import REPORT_OVERAGE
from cellwright_core.billing.plans import pays_for_overage, plan_of
from cellwright_core.keys.auth import Caller
from cellwright_core.sessions.rows import SessionRow
from cellwright_core.store.schema import now, upsert
from cellwright_core.tasks.service import add_task
from cellwright_core.usage.months import add_to_month, month_of
from cellwright_core.usage.tables import artifact_usage, session_usage
from cellwright_core.webhooks.outbox import emit, emit_session
from cellwright_core.workspaces.service import get_workspace
from cellwright_wire.ids import new_id

_THRESHOLDS = (80, 100)


def record_session_usage(conn: Connection, row: SessionRow) -> bool:
    """One row and one `session.closed` for each closed session, however often this runs. True the first time."""
    assert row.ended_at is not None
    seconds = (row.ended_at - row.created_at).total_seconds()
    statement = upsert(conn, session_usage).values(
        session_id=row.id,
        workspace_id=row.workspace_id,
        key_id=row.key_id,
        ended_at=row.ended_at,
        instance_seconds=seconds,
        egress_bytes=row.egress_bytes or 0,
    )
    if conn.execute(statement.on_conflict_do_nothing().returning(session_usage.c.session_id)).first() is None:
        return False
    emit_session(conn, "session.closed", row)
    _count_against_plan(conn, row, month_of(row.ended_at), seconds)
    return True


def meter_stored_bytes(conn: Connection, workspace_id: str, change: int) -> None:
    """Call it in the transaction that indexes an object, and with a negative change in the one that forgets it."""
    conn.execute(
        artifact_usage.insert(),
        {"id": new_id("use"), "workspace_id": workspace_id, "at": now(), "stored_bytes": change},
    )


def meter_download(conn: Connection, caller: Caller, size: int) -> None:
    whose = {"workspace_id": caller.workspace_id, "key_id": caller.key_id}
    conn.execute(
        artifact_usage.insert(), {"id": new_id("use"), **whose, "at": now(), "downloads": 1, "download_bytes": size}
    )


def _count_against_plan(conn: Connection, row: SessionRow, month: str, seconds: float) -> None:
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
        ours = session_usage.c.session_id == row.id
        conn.execute(session_usage.update().where(ours).values(unreported_overage_s=overage_s))
        add_task(conn, REPORT_OVERAGE, row.id)
