"""What the operator does to accounts, from a shell."""

from sqlalchemy import Connection

from cellwright_core.accounts.links import Link, add_link
from cellwright_core.accounts.tables import links
from cellwright_core.accounts.users import UserRow, change_user, create_user, find_user, memberships
from cellwright_core.audit.service import record, the_operator
from cellwright_core.teams.members import add_member
from cellwright_wire.errors import NOT_FOUND

LOCAL_OWNER = "owner@localhost"


def ensure_local_owner(conn: Connection, workspace_id: str) -> None:
    """The account of whoever runs `cellwright up`. It has no password, and signs in by the link that is printed."""
    user = find_user(conn, LOCAL_OWNER) or create_user(conn, LOCAL_OWNER, "Owner", None, operator=True)
    add_member(conn, workspace_id, user.id, "owner")


def sign_in_link(conn: Connection, email: str) -> Link:
    """It replaces the one before, which may still be on a screen or in a log."""
    user = _get_user(conn, email)
    conn.execute(links.delete().where(links.c.email == email, links.c.purpose == "signin"))
    for workspace in memberships(conn, user.id):
        record(conn, the_operator(workspace.id), "account.sign_in_link_made", user.id, {"email": email})
    return add_link(conn, "signin", email, mail=False)


def set_operator(conn: Connection, email: str, *, operator: bool) -> None:
    change_user(conn, _get_user(conn, email), operator=operator)


def _get_user(conn: Connection, email: str) -> UserRow:
    user = find_user(conn, email)
    if user is None:
        raise NOT_FOUND(f"{email} has no account. `cellwright admin invite` makes a link to one.")
    return user
