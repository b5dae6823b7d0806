"""The workspace, the keys and the account that an installation starts with, and getting them back."""

from collections.abc import Collection
from contextlib import suppress
from typing import Literal

import structlog
from sqlalchemy import Connection

from cellwright_cli.embedded.home import Saved
from cellwright_core.domains.accounts.repository import find_user
from cellwright_core.domains.callers.identity import the_operator
from cellwright_core.domains.keys.authentication import key_id_of
from cellwright_core.domains.keys.repository import issue_key, read_caller
from cellwright_core.domains.keys.service import record_new_key
from cellwright_core.domains.workspaces.repository import Workspace, get_workspace, mark_default, was_default
from cellwright_core.workflows.accounts.operators import (
    LOCAL_OWNER,
    admit_local_owner,
    create_operator_workspace,
    local_role,
)
from cellwright_wire.errors import NotFoundError
from cellwright_wire.keys import KeyOptions
from cellwright_wire.scopes import ALL_SCOPES

log = structlog.get_logger()

AGENT_KEY = KeyOptions(name="agent")
ADMIN_KEY = KeyOptions(name="admin", scopes=sorted(ALL_SCOPES))

Access = Literal["owner", "admin-key", "agent-key"]
EVERY_ACCESS: tuple[Access, ...] = ("owner", "admin-key", "agent-key")

_GONE: dict[Access, str] = {
    "owner": f"{LOCAL_OWNER} is no longer an owner of the default workspace",
    "admin-key": "The admin's key was revoked",
    "agent-key": "The agent's key was revoked",
}


def ensure_workspace(conn: Connection, saved: Saved) -> None:
    """Makes them all the first time that this data folder meets this database. What is removed later stays removed."""
    if saved.workspace_id and (
        was_default(conn, saved.workspace_id) or _workspace(conn, saved) or find_user(conn, LOCAL_OWNER)
    ):
        mark_default(conn, saved.workspace_id)
        for notice in notices(conn, saved):
            log.warning(notice)
    else:
        restore_access(conn, saved, EVERY_ACCESS)


def lost_access(conn: Connection, saved: Saved) -> list[Access]:
    held: dict[Access, bool] = {
        "owner": local_role(conn, saved.workspace_id or "") == "owner",
        "admin-key": _in_force(conn, saved.admin_key),
        "agent-key": _in_force(conn, saved.api_key),
    }
    return [access for access in EVERY_ACCESS if not held[access]]


def notices(conn: Connection, saved: Saved) -> list[str]:
    """What has been removed, and the command that brings it back."""
    if _workspace(conn, saved) is None:
        return ["The default workspace was deleted. `cellwright admin restore-access` makes a new one."]
    return [how_to_restore(access) for access in lost_access(conn, saved)]


def how_to_restore(access: Access) -> str:
    return f"{_GONE[access]}. To get back in, run `cellwright admin restore-access {access}`."


def restore_access(conn: Connection, saved: Saved, wanted: Collection[Access]) -> list[Access]:
    """Makes anew those that are lost, in a new workspace if that is lost too, and returns them."""
    workspace = _workspace(conn, saved) or create_operator_workspace(conn, "Default")
    saved.workspace_id = workspace.id
    mark_default(conn, workspace.id)
    restored = [access for access in lost_access(conn, saved) if access in wanted]
    if "owner" in restored:
        admit_local_owner(conn, workspace.id)
    if "admin-key" in restored:
        saved.admin_key = operator_key(conn, workspace.id, ADMIN_KEY)
    if "agent-key" in restored:
        saved.api_key = operator_key(conn, workspace.id, AGENT_KEY)
    return restored


def operator_key(conn: Connection, workspace_id: str, options: KeyOptions) -> str:
    key = issue_key(conn, workspace_id, options)
    record_new_key(conn, the_operator(workspace_id), key)
    return key.key


def _workspace(conn: Connection, saved: Saved) -> Workspace | None:
    with suppress(NotFoundError):
        workspace = get_workspace(conn, saved.workspace_id or "")
        return None if workspace.deleted_at else workspace
    return None


def _in_force(conn: Connection, token: str | None) -> bool:
    caller = read_caller(conn, key_id_of(token)) if token else None
    return caller is not None and caller.revoked_at is None
