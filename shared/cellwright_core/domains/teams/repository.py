"""Who belongs to which workspace, in SQL."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from cellwright_core.domains.accounts.repository import UserRow
from cellwright_core.domains.accounts.tables import users
from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.teams.tables import members
from cellwright_core.domains.workspaces.tables import workspaces
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_core.infra.database.schema import now, upsert
from cellwright_wire.accounts import Membership
from cellwright_wire.base import Listing
from cellwright_wire.scopes import ROLE_SCOPES, Role
from cellwright_wire.teams import Member


def memberships(conn: Connection, user_id: str) -> list[Membership]:
    query = select(workspaces.c.id, workspaces.c.name, members.c.role).join_from(members, workspaces)
    rows = conn.execute(query.where(members.c.user_id == user_id).order_by(members.c.joined_at))
    return [Membership(id=row.id, name=row.name, role=row.role, scopes=sorted(ROLE_SCOPES[row.role])) for row in rows]


def record_everywhere(conn: Connection, user: UserRow, action: str, details: Mapping[str, Any] | None = None) -> None:
    """What happens to an account concerns every workspace that it can get into."""
    for workspace in memberships(conn, user.id):
        record(conn, user.acting_in(workspace.id), action, user.id, details)


MEMBERS = select(users.c.id, users.c.email, users.c.name, members.c.role, members.c.joined_at).join_from(members, users)


def add_member(conn: Connection, workspace_id: str, user_id: str, role: Role) -> None:
    """Someone who is a member already keeps their role."""
    statement = upsert(conn, members).values(workspace_id=workspace_id, user_id=user_id, role=role, joined_at=now())
    conn.execute(statement.on_conflict_do_nothing())


def role_of(conn: Connection, workspace_id: str, user_id: str) -> Role | None:
    role: Role | None = conn.scalar(select(members.c.role).where(is_member(workspace_id, user_id)))
    return role


def count_members(conn: Connection, workspace_id: str, *which: ColumnElement[bool]) -> int:
    return conn.execute(select(func.count()).where(members.c.workspace_id == workspace_id, *which)).scalar_one()


def list_members(conn: Connection, workspace_id: str, page: PageRequest) -> Listing[Member]:
    rows, cursor = fetch_page(conn, MEMBERS.where(members.c.workspace_id == workspace_id), users.c.id, page)
    return Listing(data=[Member.model_validate(row) for row in rows], next_cursor=cursor)


def is_member(workspace_id: str, user_id: str) -> ColumnElement[bool]:
    return (members.c.workspace_id == workspace_id) & (members.c.user_id == user_id)
