"""Who belongs to a workspace, in which role. Nobody gives or takes a role that has scopes beyond their own."""

from sqlalchemy import Connection, select

from cellwright_core.domains.accounts.repository import UserRow
from cellwright_core.domains.accounts.tables import links
from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Actor, Caller
from cellwright_core.domains.keys.repository import follow_role
from cellwright_core.domains.keys.service import record_revocations, reload_caller
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.teams.repository import MEMBERS, add_member, count_members, is_member, role_of
from cellwright_core.domains.teams.tables import members
from cellwright_core.domains.workspaces.repository import Workspace, create_workspace, lock_workspace
from cellwright_wire.errors import FORBIDDEN, NOT_FOUND
from cellwright_wire.ids import is_id
from cellwright_wire.scopes import ROLE_SCOPES, Role, Scope
from cellwright_wire.teams import LAST_OWNER, Member, RoleChange


def found_workspace(conn: Connection, user: UserRow, name: str) -> Workspace:
    workspace = create_workspace(conn, name, operator_made=user.operator)
    add_member(conn, workspace.id, user.id, "owner")
    record(conn, user.acting_in(workspace.id), "workspace.created", workspace.id, {"name": name})
    return workspace


def require_rights_of(caller: Caller, role: Role) -> None:
    if beyond := sorted(ROLE_SCOPES[role] - caller.scopes):
        raise FORBIDDEN(f"The {role} role has scopes that you lack: {', '.join(beyond)}.")


def change_role(conn: Connection, caller: Caller, user_id: str, change: RoleChange | None) -> Member:
    """No change removes the member."""
    caller = reload_caller(conn, caller, Scope.WORKSPACE_MANAGE)
    query = MEMBERS.where(is_member(caller.workspace_id, user_id))
    row = conn.execute(query).mappings().first() if is_id(user_id) else None
    if row is None:
        raise NOT_FOUND("There is no such member in this workspace.")
    member, role = Member.model_validate(row), change.role if change else None
    if change:
        change.require_fresh(member, "member")
    for touched in (member.role, role or member.role):
        require_rights_of(caller, touched)
    if role != member.role:
        _set_role(conn, caller, caller.workspace_id, user_id, role)
        details = {"email": member.email, "from": member.role, "to": role}
        record(conn, caller, "member.role_changed" if role else "member.removed", user_id, details)
    return member.model_copy(update={"role": role or member.role})


def is_last_owner(conn: Connection, workspace_id: str, user_id: str) -> bool:
    is_owner = role_of(conn, workspace_id, user_id) == "owner"
    return is_owner and count_members(conn, workspace_id, members.c.role == "owner") == 1


def leave(conn: Connection, user: UserRow, workspace_id: str) -> None:
    if not is_id(workspace_id) or role_of(conn, workspace_id, user.id) is None:
        raise NOT_FOUND("There is no such workspace.")
    _set_role(conn, user.acting_in(workspace_id), workspace_id, user.id, None)
    record(conn, user.acting_in(workspace_id), "member.left", user.id)


def _set_role(conn: Connection, who: Caller | Actor, workspace_id: str, user_id: str, role: Role | None) -> None:
    workspace = lock_workspace(conn, workspace_id)
    if is_last_owner(conn, workspace_id, user_id):
        raise LAST_OWNER(f'"{workspace.name}" would have no owner. Make someone else one first, or delete it.')
    change = members.update().values(role=role) if role else members.delete()
    conn.execute(change.where(is_member(workspace_id, user_id)))
    scopes = ROLE_SCOPES[role] if role else frozenset()
    because = (
        "The new role of the person who made it has none of its scopes."
        if role
        else "The person who made it is no longer a member."
    )
    record_revocations(conn, who, follow_role(conn, workspace_id, user_id, scopes), because)
    still_theirs = [name for name, needed in ROLE_SCOPES.items() if needed | {Scope.WORKSPACE_MANAGE} <= scopes]
    their_keys = select(keys.c.id).where(keys.c.user_id == user_id)
    by_them = (links.c.invited_by == user_id) | links.c.invited_by.in_(their_keys)
    conn.execute(links.delete().where(links.c.workspace_id == workspace_id, by_them, links.c.role.not_in(still_theirs)))
