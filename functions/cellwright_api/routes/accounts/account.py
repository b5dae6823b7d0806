"""A person's own account. These routes take a web session, and no API key."""

from litestar import Router, delete, get, patch, post
from litestar.params import FromPath, JSONBody

from cellwright_api.routes.accounts.auth import NO_COOKIE
from cellwright_api.web.access import TheDevice, ThePerson, ThePlane
from cellwright_core.domains.accounts import repository as users
from cellwright_core.domains.keys.service import change_keys
from cellwright_core.domains.teams import service as members
from cellwright_core.workflows.accounts import own_account, web_sessions
from cellwright_wire.accounts import (
    Account,
    AccountChanges,
    AccountExport,
    PasswordChange,
    PasswordProof,
    User,
    WebSession,
)
from cellwright_wire.base import Listing
from cellwright_wire.teams import WorkspaceInfo, WorkspaceOptions


@get()
async def get_account(plane: ThePlane, person: ThePerson) -> Account:
    """Who is signed in, their workspaces, and the CSRF token."""
    return await own_account.describe_account(plane, person)


@patch()
async def change_account(plane: ThePlane, person: ThePerson, data: JSONBody[AccountChanges]) -> User:
    return (await plane.db.write(users.change_user, person.user, name=data.name)).described()


@post("/password", status_code=204)
async def change_password(
    plane: ThePlane, person: ThePerson, device: TheDevice, data: JSONBody[PasswordChange]
) -> None:
    """Also ends every other web session of the account."""
    await own_account.change_password(plane, person, data, device)


@get("/export")
async def export_account(plane: ThePlane, person: ThePerson) -> AccountExport:
    return await plane.db.read(own_account.export_account, person)


@post("/delete", status_code=204, response_cookies=[NO_COOKIE])
async def delete_account(plane: ThePlane, person: ThePerson, device: TheDevice, data: JSONBody[PasswordProof]) -> None:
    """Also revokes the keys that they made. Refused while they are a workspace's last owner."""
    await own_account.delete_account(plane, person.user, data.current_password, device)


@get("/web-sessions")
async def list_web_sessions(plane: ThePlane, person: ThePerson) -> Listing[WebSession]:
    return Listing(data=await plane.db.read(web_sessions.list_sessions, person))


@delete("/web-sessions/{web_session_id:str}")
async def revoke_web_session(plane: ThePlane, person: ThePerson, web_session_id: FromPath[str]) -> None:
    await change_keys(plane.db, plane.directory, web_sessions.sign_out, person.user, web_session_id)


@post("/workspaces")
async def create_workspace(plane: ThePlane, person: ThePerson, data: JSONBody[WorkspaceOptions]) -> WorkspaceInfo:
    """For operators, and for anyone where signup is open."""
    return WorkspaceInfo(**dict(await plane.db.write(own_account.add_workspace, person.user, data.name)))


@delete("/workspaces/{workspace_id:str}")
async def leave_workspace(plane: ThePlane, person: ThePerson, workspace_id: FromPath[str]) -> None:
    """Also revokes the keys that they made there."""
    await change_keys(plane.db, plane.directory, members.leave, person.user, workspace_id)


ROUTES = [
    Router(
        "/v1/account",
        route_handlers=[
            get_account,
            change_account,
            change_password,
            export_account,
            delete_account,
            list_web_sessions,
            revoke_web_session,
            create_workspace,
            leave_workspace,
        ],
        tags=["accounts"],
    )
]
