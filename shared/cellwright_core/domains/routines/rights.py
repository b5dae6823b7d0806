"""Whose rights a run has. They are read afresh before each step."""

import hashlib

from sqlalchemy import Connection

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.repository import announce, read_caller
from cellwright_core.domains.keys.service import reload_caller
from cellwright_core.domains.keys.tables import keys
from cellwright_core.infra.database.schema import now, upsert
from cellwright_wire.errors import UNAUTHORIZED
from cellwright_wire.scopes import Scope


def lasting_key(conn: Connection, caller: Caller) -> str:
    """A key's own id. A person gets an unlisted key that outlives their sign-out, but follows their role.

    No token has its digest, so nothing can sign in with it.
    """
    caller = reload_caller(conn, caller, Scope.SESSIONS_WRITE)
    if not caller.web_session_id:
        return caller.key_id
    key_id = f"key_{hashlib.sha256(f'runs {caller.workspace_id} {caller.user_id}'.encode()).hexdigest()[:32]}"
    rights = {"name": caller.name, "scopes": sorted(caller.scopes), "revoked_at": None}
    statement = upsert(conn, keys).values(
        id=key_id,
        workspace_id=caller.workspace_id,
        digest="none",
        policy={},
        user_id=caller.user_id,
        web_session_id="runs",
        created_at=now(),
        **rights,
    )
    conn.execute(statement.on_conflict_do_update(index_elements=["id"], set_=rights))
    announce(conn, key_id)
    return key_id


def entitled_caller(conn: Connection, key_id: str) -> Caller:
    caller = read_caller(conn, key_id)
    if caller is None or (caller.web_session_id and caller.revoked_at):
        raise UNAUTHORIZED("The person who set this up is no longer in the workspace.")
    caller.require_in_force()
    caller.require(Scope.ROUTINES_WRITE)
    caller.require(Scope.SESSIONS_WRITE)
    return caller
