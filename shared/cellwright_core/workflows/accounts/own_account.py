"""What people do with their own accounts."""

from sqlalchemy import Connection, select

from cellwright_core.domains.accounts import throttle
from cellwright_core.domains.accounts.passwords import hash_password, password_matches
from cellwright_core.domains.accounts.repository import UserRow, change_user, find_user
from cellwright_core.domains.accounts.settings import account_settings
from cellwright_core.domains.accounts.tables import links, users, web_sessions
from cellwright_core.domains.audit.tables import audit_entries
from cellwright_core.domains.keys.service import change_keys
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.teams.repository import memberships, record_everywhere
from cellwright_core.domains.teams.service import found_workspace, is_last_owner, leave
from cellwright_core.domains.workspaces.repository import Workspace
from cellwright_core.plane import Plane
from cellwright_core.workflows.accounts.web_sessions import Device, Person, csrf_token, end_sessions, list_sessions
from cellwright_wire.accounts import SIGNUP_CLOSED, WRONG_PASSWORD, Account, AccountExport, PasswordChange
from cellwright_wire.audit import AuditEntry
from cellwright_wire.errors import FORBIDDEN, CellwrightError
from cellwright_wire.keys import ApiKey


async def describe_account(plane: Plane, person: Person) -> Account:
    user = person.user

    def describe(conn: Connection) -> Account:
        joined = memberships(conn, user.id)
        return Account(
            user=user.described(),
            workspaces=joined,
            may_create_workspace=_refusal_of_workspace(conn, user) is None,
            last_owner_of=[each.id for each in joined if is_last_owner(conn, each.id, user.id)],
            csrf_token=csrf_token(plane, person.cookie),
        )

    return await plane.db.read(describe)


def set_password(conn: Connection, user: UserRow, password_hash: str, keep_session: str = "") -> UserRow:
    """Ends whatever else would let someone in: other web sessions, and links."""
    user = change_user(conn, user, password_hash=password_hash)
    end_sessions(conn, user.id, web_sessions.c.id != keep_session)
    conn.execute(links.delete().where(links.c.email == user.email, links.c.purpose != "invite"))
    record_everywhere(conn, user, "account.password_changed")
    return user


async def change_password(plane: Plane, person: Person, change: PasswordChange, device: Device) -> None:
    await _prove(plane, person.user, change.current_password, device)
    await change_keys(
        plane.db,
        plane.directory,
        set_password,
        person.user,
        await hash_password(change.password),
        person.web_session_id,
    )


def add_workspace(conn: Connection, user: UserRow, name: str) -> Workspace:
    find_user(conn, user.email, lock=True)
    if refusal := _refusal_of_workspace(conn, user):
        raise refusal
    return found_workspace(conn, user, name)


def _refusal_of_workspace(conn: Connection, user: UserRow) -> CellwrightError | None:
    settings = account_settings()
    if user.operator:
        return None
    if not settings.signup_open:
        return SIGNUP_CLOSED("Only the operator makes workspaces here.")
    if sum(joined.role == "owner" for joined in memberships(conn, user.id)) >= settings.max_workspaces_per_user:
        return FORBIDDEN(f"One person may own {settings.max_workspaces_per_user} workspaces. Delete one first.")
    return None


def export_account(conn: Connection, person: Person) -> AccountExport:
    user = person.user
    joined = memberships(conn, user.id)
    made = select(keys).where(keys.c.made_by == user.id).order_by(keys.c.id)
    did = select(audit_entries).where(
        audit_entries.c.workspace_id.in_([workspace.id for workspace in joined]), audit_entries.c.actor_id == user.id
    )
    return AccountExport(
        user=user.described(),
        workspaces=joined,
        web_sessions=list_sessions(conn, person),
        keys=[ApiKey.model_validate(row) for row in conn.execute(made).mappings()],
        audit=[AuditEntry.model_validate(row) for row in conn.execute(did.order_by(audit_entries.c.id)).mappings()],
    )


async def delete_account(plane: Plane, user: UserRow, password: str, device: Device) -> None:
    """Refused while they are a workspace's last owner, so that nothing is deleted or orphaned in passing."""
    await _prove(plane, user, password, device)

    def delete(conn: Connection) -> None:
        end_sessions(conn, user.id)
        for workspace in memberships(conn, user.id):
            leave(conn, user, workspace.id)
        theirs = (keys.c.user_id == user.id) & keys.c.web_session_id.is_not(None)
        conn.execute(keys.update().where(theirs).values(name="Deleted account"))
        conn.execute(links.delete().where(links.c.email == user.email))
        conn.execute(users.delete().where(users.c.id == user.id))

    await change_keys(plane.db, plane.directory, delete)


async def _prove(plane: Plane, user: UserRow, password: str, device: Device) -> None:
    if user.password_hash is None:
        return
    budgets = throttle.guesses(user.email, device.address)
    await throttle.spend(plane.redis, plane.signer, budgets)
    if not await password_matches(user.password_hash, password):
        raise WRONG_PASSWORD("current_password is wrong.")
    await throttle.refund(plane.redis, plane.signer, budgets)
