"""Holds running sessions to their workspace's plan, which may have run out or changed since they started."""

from sqlalchemy import Connection, func, select

from cellwright_core.domains.billing.limits import out_of_hours
from cellwright_core.domains.billing.plans import plan_of
from cellwright_core.domains.sessions.service import request_close
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.workspaces.repository import get_workspace
from cellwright_core.infra.database.schema import now
from cellwright_core.plane import Plane
from cellwright_wire.sessions import EndReason

_RUNNING = sessions.c.status == "running"


async def enforce_plans(plane: Plane) -> None:
    for session_id in await plane.db.read(sessions_past_their_plan):
        await plane.db.write(request_close, session_id, EndReason.PLAN_LIMIT)


def sessions_past_their_plan(conn: Connection) -> list[str]:
    busy = conn.scalars(select(sessions.c.workspace_id).where(_RUNNING).distinct()).all()
    return [session_id for workspace_id in busy for session_id in _past_plan(conn, workspace_id)]


def _past_plan(conn: Connection, workspace_id: str) -> list[str]:
    workspace = get_workspace(conn, workspace_id)
    plan = plan_of(workspace)
    placed_at = func.coalesce(sessions.c.placed_at, sessions.c.created_at).label("placed_at")
    query = select(sessions.c.id, placed_at, sessions.c.earlier_seconds, sessions.c.expires_at)
    running = conn.execute(query.where(sessions.c.workspace_id == workspace_id, _RUNNING).order_by(sessions.c.id)).all()
    if out_of_hours(conn, workspace):
        return [session.id for session in running]
    # One that expires in time is left to its node, which ends it as max_duration.
    in_time = [
        session.id
        for session in running
        if session.earlier_seconds + (min(now(), session.expires_at) - session.placed_at).total_seconds()
        <= plan.max_duration_s
    ]
    kept = set(in_time[: plan.concurrency])  # The oldest, which have the most to lose.
    return [session.id for session in running if session.id not in kept]
