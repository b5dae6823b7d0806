"""The workspace, the keys and the account that an installation starts with."""

from contextlib import suppress

from sqlalchemy import Connection

from cellwright_cli.embedded.home import Saved
from cellwright_core.accounts.operators import ensure_local_owner
from cellwright_core.keys.auth import key_id_of, read_caller
from cellwright_core.keys.service import issue_key
from cellwright_core.workspaces.service import create_workspace, get_workspace
from cellwright_wire.errors import NotFoundError
from cellwright_wire.keys import KeyOptions
from cellwright_wire.scopes import ALL_SCOPES

AGENT_KEY = KeyOptions(name="agent")
ADMIN_KEY = KeyOptions(name="admin", scopes=sorted(ALL_SCOPES))


def ensure_workspace(conn: Connection, saved: Saved) -> None:
    """Fills in whatever `saved` lacks, and replaces a key that has been revoked."""
    workspace = None
    with suppress(NotFoundError):
        workspace = get_workspace(conn, saved.workspace_id or "")
    if workspace is None or workspace.deleted_at:
        workspace = create_workspace(conn, "Default", operator_made=True)
    saved.workspace_id = workspace.id
    ensure_local_owner(conn, workspace.id)
    saved.api_key = _in_force(conn, saved.api_key) or issue_key(conn, saved.workspace_id, AGENT_KEY).key
    saved.admin_key = _in_force(conn, saved.admin_key) or issue_key(conn, saved.workspace_id, ADMIN_KEY).key


def _in_force(conn: Connection, token: str | None) -> str | None:
    caller = read_caller(conn, key_id_of(token)) if token else None
    return token if caller and caller.revoked_at is None else None
