"""Deleting a workspace. Access ends at once, and a task then winds it up."""

from datetime import datetime, timedelta

import structlog
from sqlalchemy import Connection, exists, select

from cellwright_core.domains.accounts.tables import links
from cellwright_core.domains.billing.subscriptions import cancel_subscriptions
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.repository import revoke_keys
from cellwright_core.domains.keys.service import reload_caller
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.sessions.service import request_close
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.teams.service import require_rights_of
from cellwright_core.domains.teams.tables import members
from cellwright_core.domains.usage.tables import session_usage
from cellwright_core.domains.workspaces.repository import REMOVE_OBJECTS, get_workspace
from cellwright_core.domains.workspaces.tables import workspaces
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_core.plane import Plane
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import EndReason

log = structlog.get_logger()

WIND_UP = TaskKind("wind_up_workspace", "deliveries")

_WAIT_FOR_STRIPE = timedelta(hours=1)


def delete_workspace(conn: Connection, caller: Caller, confirmed_name: str) -> None:
    require_rights_of(reload_caller(conn, caller, Scope.WORKSPACE_MANAGE), "owner")
    workspace = get_workspace(conn, caller.workspace_id)
    if confirmed_name.strip().casefold() != workspace.name.casefold():
        raise INVALID_REQUEST("confirm: pass the workspace's name, since deleting it cannot be undone")
    conn.execute(workspaces.update().where(workspaces.c.id == workspace.id).values(deleted_at=now()))
    revoke_keys(conn, keys.c.workspace_id == workspace.id)
    for table in (members, links):
        conn.execute(table.delete().where(table.c.workspace_id == workspace.id))
    _close_sessions(conn, workspace.id)
    add_task(conn, WIND_UP, workspace.id)


async def wind_up(plane: Plane, workspace_id: str) -> datetime | None:
    if await plane.db.write(_close_sessions, workspace_id):
        return now() + timedelta(seconds=1)
    if not await cancel_subscriptions(plane.db, workspace_id):
        waited = now() - ((await plane.db.read(get_workspace, workspace_id)).deleted_at or now())
        if waited < _WAIT_FOR_STRIPE:
            return now() + max(waited / 4, timedelta(seconds=1))
        log.warning(
            "Stripe has not counted all overage, so the subscription ends with its period", workspace=workspace_id
        )
    # While the rows are still there, a key that Redis has forgotten is read again as revoked.
    if key_ids := await plane.db.read(_key_ids, workspace_id):
        await plane.directory.forget_keys(key_ids)
    await plane.db.write(_delete_rows, workspace_id)
    return None


def _close_sessions(conn: Connection, workspace_id: str) -> bool:
    """Whether any is still to be closed, metered or billed."""
    metered = exists().where(session_usage.c.session_id == sessions.c.id)
    query = select(sessions.c.id).where(sessions.c.workspace_id == workspace_id, ~metered)
    unsettled = conn.execute(query).all()
    for session in unsettled:
        request_close(conn, session.id, EndReason.CLOSED)
    unbilled = (session_usage.c.workspace_id == workspace_id, session_usage.c.unreported_overage_s.is_not(None))
    return bool(unsettled or conn.scalar(select(exists().where(*unbilled))))


def _key_ids(conn: Connection, workspace_id: str) -> list[str]:
    return list(conn.scalars(select(keys.c.id).where(keys.c.workspace_id == workspace_id)))


def _delete_rows(conn: Connection, workspace_id: str) -> None:
    if conn.execute(workspaces.delete().where(workspaces.c.id == workspace_id)).rowcount:
        add_task(conn, REMOVE_OBJECTS, workspace_id)
