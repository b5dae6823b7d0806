"""What a caller does to a workspace."""

from sqlalchemy import Connection

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.workspaces.repository import Workspace, get_workspace, lock_workspace
from cellwright_core.domains.workspaces.tables import workspaces
from cellwright_wire.teams import WorkspaceChanges, WorkspaceInfo


def change_workspace(conn: Connection, caller: Caller, changes: WorkspaceChanges) -> Workspace:
    changes.require_fresh(WorkspaceInfo(**dict(lock_workspace(conn, caller.workspace_id))), "workspace")
    if values := {name: value for name, value in changes.model_dump(exclude={"expected"}).items() if value is not None}:
        conn.execute(workspaces.update().where(workspaces.c.id == caller.workspace_id).values(values))
        record(conn, caller, "workspace.changed", caller.workspace_id, values)
    return get_workspace(conn, caller.workspace_id)
