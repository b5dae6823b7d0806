"""What the operator does to accounts, from a shell."""

from sqlalchemy import Connection

from cellwright_core.domains.accounts.links import Link, add_link
from cellwright_core.domains.accounts.repository import UserRow, change_user, create_user, find_user
from cellwright_core.domains.accounts.tables import links
from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import the_operator
from cellwright_core.domains.teams.repository import add_member, memberships, role_of
from cellwright_core.domains.teams.tables import members
from cellwright_core.domains.workspaces.repository import Workspace, create_workspace
from cellwright_core.workflows.accounts.web_sessions import end_sessions
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.scopes import Role

LOCAL_OWNER = "owner@localhost"


def create_operator_workspace(conn: Connection, name: str, max_sessions: int | None = None) -> Workspace:
    workspace = create_workspace(conn, name, operator_made=True, max_sessions=max_sessions)
    record(conn, the_operator(workspace.id), "workspace.created", workspace.id, {"name": name})
    return workspace


def local_role(conn: Connection, workspace_id: str) -> Role | None:
    user = find_user(conn, LOCAL_OWNER)
    return role_of(conn, workspace_id, user.id) if user else None


def admit_local_owner(conn: Connection, workspace_id: str) -> None:
    """The account of whoever runs `cellwright up`. It has no password, and signs in by the link that is printed.

    Whoever had it when it was removed does not come back with it: its web sessions, links and password all end.
    """
    user = find_user(conn, LOCAL_OWNER) or create_user(conn, LOCAL_OWNER, "Owner", None, operator=True)
    end_sessions(conn, user.id)
    conn.execute(links.delete().where(links.c.email == LOCAL_OWNER))
    change_user(conn, user, password_hash=None)
    before = role_of(conn, workspace_id, user.id)
    add_member(conn, workspace_id, user.id, "owner")
    conn.execute(
        members.update()
        .where(members.c.workspace_id == workspace_id, members.c.user_id == user.id)
        .values(role="owner")
    )
    details = {"email": LOCAL_OWNER} | ({"from": before, "to": "owner"} if before else {"role": "owner"})
    record(conn, the_operator(workspace_id), "member.role_changed" if before else "member.joined", user.id, details)


def sign_in_link(conn: Connection, email: str) -> Link:
    """It replaces the one before, which may still be on a screen or in a log."""
    user = _get_user(conn, email)
    conn.execute(links.delete().where(links.c.email == email, links.c.purpose == "signin"))
    for workspace in memberships(conn, user.id):
        record(conn, the_operator(workspace.id), "account.sign_in_link_made", user.id, {"email": email})
    return add_link(conn, "signin", email, mail=False)


def set_operator(conn: Connection, email: str, *, operator: bool) -> None:
    user = change_user(conn, _get_user(conn, email), operator=operator)
    for workspace in memberships(conn, user.id):
        record(
            conn, the_operator(workspace.id), "account.operator_set", user.id, {"email": email, "operator": operator}
        )


def _get_user(conn: Connection, email: str) -> UserRow:
    user = find_user(conn, email)
    if user is None:
        raise NOT_FOUND(f"{email} has no account. `cellwright admin invite` makes a link to one.")
    return user
