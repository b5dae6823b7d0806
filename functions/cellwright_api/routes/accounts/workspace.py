"""The caller's workspace: its settings, members and invitations."""

from litestar import Router, delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody

from cellwright_api.web.access import TheCaller, ThePage, ThePlane, needs
from cellwright_core.domains.keys.service import change_keys
from cellwright_core.domains.teams import invitations
from cellwright_core.domains.teams import repository as memberships
from cellwright_core.domains.teams import service as members
from cellwright_core.domains.workspaces import repository, service
from cellwright_core.workflows.accounts.mail import invite
from cellwright_core.workflows.workspaces import deletion
from cellwright_wire.base import Listing
from cellwright_wire.scopes import Scope
from cellwright_wire.teams import Invitation, InvitationOptions, Member, RoleChange, WorkspaceChanges, WorkspaceInfo


@get(opt=needs(Scope.SESSIONS_READ))
async def get_workspace(plane: ThePlane, caller: TheCaller) -> WorkspaceInfo:
    return WorkspaceInfo(**dict(await plane.db.read(repository.get_workspace, caller.workspace_id)))


@patch()
async def change_workspace(plane: ThePlane, caller: TheCaller, data: JSONBody[WorkspaceChanges]) -> WorkspaceInfo:
    return WorkspaceInfo(**dict(await plane.db.write(service.change_workspace, caller, data)))


@delete()
async def delete_workspace(plane: ThePlane, caller: TheCaller, confirm: FromQuery[str] = "") -> None:
    """For owners. `confirm` is its name. Closes its sessions, cancels its subscription and removes all it stored."""
    await change_keys(plane.db, plane.directory, deletion.delete_workspace, caller, confirm)


@get("/members", opt=needs(Scope.TEAM_READ))
async def list_members(plane: ThePlane, caller: TheCaller, page: ThePage) -> Listing[Member]:
    return await plane.db.read(memberships.list_members, caller.workspace_id, page)


@patch("/members/{user_id:str}")
async def change_role(plane: ThePlane, caller: TheCaller, user_id: FromPath[str], data: JSONBody[RoleChange]) -> Member:
    """The keys that they made lose every scope that the new role lacks."""
    return await change_keys(plane.db, plane.directory, members.change_role, caller, user_id, data)


@delete("/members/{user_id:str}", status_code=200)
async def remove_member(plane: ThePlane, caller: TheCaller, user_id: FromPath[str]) -> Member:
    """Also revokes the keys that they made."""
    return await change_keys(plane.db, plane.directory, members.change_role, caller, user_id, None)


@post("/invitations")
async def invite_member(plane: ThePlane, caller: TheCaller, data: JSONBody[InvitationOptions]) -> Invitation:
    """Mails a link that is good for seven days. It replaces an earlier invitation to the same address."""
    return await invite(plane, caller, data)


@get("/invitations")
async def list_invitations(plane: ThePlane, caller: TheCaller, page: ThePage) -> Listing[Invitation]:
    return await plane.db.read(invitations.list_invitations, caller.workspace_id, page)


@delete("/invitations/{invitation_id:str}", status_code=200)
async def withdraw_invitation(plane: ThePlane, caller: TheCaller, invitation_id: FromPath[str]) -> Invitation:
    return await plane.db.write(invitations.withdraw_invitation, caller, invitation_id)


ROUTES = [
    Router(
        "/v1/workspace",
        route_handlers=[
            get_workspace,
            change_workspace,
            delete_workspace,
            list_members,
            change_role,
            remove_member,
            invite_member,
            list_invitations,
            withdraw_invitation,
        ],
        tags=["workspace"],
        opt=needs(Scope.WORKSPACE_MANAGE),
    )
]
