"""Workspaces: the owner of every session, key and secret."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection, bindparam, select

from cellwright_core.domains.workspaces.tables import default_workspaces, workspaces
from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.infra.tasks.repository import TaskKind
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.ids import new_id
from cellwright_wire.policy import Policy

REMOVE_OBJECTS = TaskKind("remove_workspace_objects", "recordings")
"""Added as a workspace's rows are deleted, with its id as the subject."""

_BY_ID = select(workspaces).where(workspaces.c.id == bindparam("id"))


class Workspace(BaseModel):
    id: str
    name: str
    operator_made: bool
    max_sessions: int | None
    policy: Policy
    plan: str | None = None
    paid_plan: str | None = None
    created_at: datetime
    deleted_at: datetime | None = None


def create_workspace(conn: Connection, name: str, *, operator_made: bool, max_sessions: int | None = None) -> Workspace:
    workspace = Workspace(
        id=new_id("wsp"),
        name=name,
        operator_made=operator_made,
        max_sessions=max_sessions,
        policy=Policy(),
        created_at=now(),
    )
    conn.execute(workspaces.insert(), workspace.model_dump())
    return workspace


def get_workspace(conn: Connection, workspace_id: str) -> Workspace:
    row = conn.execute(_BY_ID, {"id": workspace_id}).mappings().first()
    if row is None:
        raise NOT_FOUND("There is no such workspace.")
    return Workspace.model_validate(row)


def lock_workspace(conn: Connection, workspace_id: str) -> Workspace:
    """Makes changes to a workspace's keys, members and limits take turns. Sessions start meanwhile."""
    row = conn.execute(_BY_ID.with_for_update(key_share=True), {"id": workspace_id}).mappings().first()
    if row is None:
        raise NOT_FOUND("There is no such workspace.")
    return Workspace.model_validate(row)


def mark_default(conn: Connection, workspace_id: str) -> None:
    conn.execute(upsert(conn, default_workspaces).values(id=workspace_id).on_conflict_do_nothing())


def was_default(conn: Connection, workspace_id: str) -> bool:
    return conn.scalar(select(default_workspaces).where(default_workspaces.c.id == workspace_id)) is not None
