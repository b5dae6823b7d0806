"""Invitations. The link goes to the invited address alone, since opening it proves that address."""

from redis.asyncio import Redis
from sqlalchemy import ColumnElement, Connection, func, select

from cellwright_core.domains.accounts import throttle
from cellwright_core.domains.accounts.links import Link, add_link, find_link, link_is_spent
from cellwright_core.domains.accounts.repository import UserRow, find_user
from cellwright_core.domains.accounts.tables import links
from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.billing.limits import admit_seat
from cellwright_core.domains.callers.identity import Actor, Caller
from cellwright_core.domains.keys.repository import key_policy, read_caller
from cellwright_core.domains.keys.service import reload_caller
from cellwright_core.domains.teams.repository import add_member, count_members, role_of
from cellwright_core.domains.teams.service import require_rights_of
from cellwright_core.domains.workspaces.repository import get_workspace, lock_workspace
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.settings import PlaneSettings
from cellwright_plumbing.tokens import Signer
from cellwright_wire.base import Listing
from cellwright_wire.errors import CONFLICT, FORBIDDEN, NOT_FOUND
from cellwright_wire.ids import is_id
from cellwright_wire.policy import Policy
from cellwright_wire.scopes import Scope
from cellwright_wire.teams import Invitation, InvitationOptions, InvitationPreview


async def invite(
    db: Database, redis: Redis, signer: Signer, settings: PlaneSettings, caller: Caller, options: InvitationOptions
) -> Invitation:
    settings.console_url("")
    await throttle.spend(redis, signer, throttle.mails(f"{options.email} {caller.workspace_id}", caller.workspace_id))

    def add(conn: Connection) -> Link:
        maker = reload_caller(conn, caller, Scope.WORKSPACE_MANAGE)
        require_rights_of(maker, options.role)
        if not maker.web_session_id and (maker.expires_at or key_policy(conn, maker.key_id) != Policy()):
            raise FORBIDDEN("A key with a policy or an expiry cannot invite: a member would be bound by neither.")
        return add_invitation(conn, Actor(maker.workspace_id, maker.actor_id, maker.name), options, mail=False)

    return Invitation.model_validate((await db.write(add)).model_dump())


def add_invitation(conn: Connection, actor: Actor, options: InvitationOptions, *, mail: bool) -> Link:
    """It replaces an earlier one to the same address."""
    workspace = lock_workspace(conn, actor.workspace_id)
    if (user := find_user(conn, options.email)) and role_of(conn, workspace.id, user.id):
        raise CONFLICT(f"{options.email} is a member already.")
    conn.execute(links.delete().where(links.c.workspace_id == workspace.id, links.c.email == options.email))
    admit_seat(workspace, seats_used(conn, workspace.id))
    link = add_link(
        conn, "invite", options.email, mail=mail, workspace_id=workspace.id, role=options.role, invited_by=actor.id
    )
    record(conn, actor, "invitation.created", link.id, options.model_dump())
    return link


def seats_used(conn: Connection, workspace_id: str) -> int:
    invited = conn.execute(select(func.count()).where(_open_in(workspace_id))).scalar_one()
    return count_members(conn, workspace_id) + invited


def list_invitations(conn: Connection, workspace_id: str, page: PageRequest) -> Listing[Invitation]:
    rows, cursor = fetch_page(conn, select(links).where(_open_in(workspace_id)), links.c.id, page)
    return Listing(data=[Invitation.model_validate(row) for row in rows], next_cursor=cursor)


def withdraw_invitation(conn: Connection, caller: Caller, invitation_id: str) -> Invitation:
    withdrawing = links.delete().where(links.c.id == invitation_id, _open_in(caller.workspace_id))
    row = conn.execute(withdrawing.returning(links)).mappings().first() if is_id(invitation_id) else None
    if row is None:
        raise NOT_FOUND("There is no such invitation in this workspace.")
    record(conn, caller, "invitation.withdrawn", invitation_id, {"email": row["email"]})
    return Invitation.model_validate(row)


def preview_invitation(conn: Connection, link_id: str) -> InvitationPreview:
    link = find_link(conn, link_id)
    if link is None or link.workspace_id is None or link.role is None:
        raise link_is_spent()
    return InvitationPreview(
        email=link.email,
        role=link.role,
        workspace_id=link.workspace_id,
        workspace_name=get_workspace(conn, link.workspace_id).name,
        has_account=find_user(conn, link.email) is not None,
    )


def join_by(conn: Connection, link: Link, user: UserRow) -> None:
    assert link.workspace_id is not None
    assert link.role is not None
    workspace = lock_workspace(conn, link.workspace_id)
    inviting_key = read_caller(conn, link.invited_by or "")
    if workspace.deleted_at or (inviting_key and inviting_key.revoked_at):
        raise link_is_spent()
    admit_seat(workspace, count_members(conn, workspace.id))
    add_member(conn, workspace.id, user.id, link.role)
    details = {"role": link.role, "invited_by": link.invited_by}
    record(conn, user.acting_in(workspace.id), "member.joined", user.id, details)


def _open_in(workspace_id: str) -> ColumnElement[bool]:
    return (links.c.workspace_id == workspace_id) & (links.c.expires_at > now())
