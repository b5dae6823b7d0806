"""Making, listing and revoking keys. A key never has more rights than its maker, then or later."""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Actor, Caller
from cellwright_core.domains.keys.repository import (
    announce,
    descends_from,
    issue_key,
    key_policy,
    managed_by,
    read_caller,
    revoke_keys,
)
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.workspaces.repository import lock_workspace
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.routing.directory import Directory
from cellwright_wire.errors import FORBIDDEN, INVALID_REQUEST, NOT_FOUND, UNAUTHORIZED
from cellwright_wire.ids import is_id
from cellwright_wire.keys import ApiKey, KeyOptions, NewApiKey
from cellwright_wire.scopes import Scope

T = TypeVar("T")

P = ParamSpec("P")


def delegate_key(conn: Connection, maker: Caller, options: KeyOptions, granted_to: str | None = None) -> NewApiKey:
    """A key with no more scopes, no looser a policy and no longer a life than its maker's."""
    maker = reload_caller(conn, maker, Scope.KEYS_MANAGE)
    if beyond := sorted(set(options.scopes) - maker.scopes):
        raise FORBIDDEN(f"A key cannot have scopes that you lack: {', '.join(beyond)}.")
    if options.expires_at and options.expires_at <= now():
        raise INVALID_REQUEST("expires_at: that time has passed")
    maker_expires_at = None if maker.web_session_id else maker.expires_at
    bounds = {
        "scopes": sorted(set(options.scopes)),
        "policy": options.policy.tightened_by(key_policy(conn, maker.key_id)),
        "expires_at": min(filter(None, [options.expires_at, maker_expires_at]), default=None),
        "max_requests_per_s": min(filter(None, [options.max_requests_per_s, maker.max_requests_per_s]), default=None),
    }
    key = issue_key(conn, maker.workspace_id, options.model_copy(update=bounds), maker, granted_to)
    record_new_key(conn, maker, key)
    return key


def record_new_key(conn: Connection, who: Caller | Actor, key: ApiKey) -> None:
    shown = {"name", "scopes", "granted_to" if key.granted_to else "expires_at"}
    record(conn, who, "key.created", key.id, key.model_dump(include=shown))


def record_revocations(conn: Connection, who: Caller | Actor, key_ids: list[str], because: str) -> None:
    """Of keys that went along with something else. Those that stand for web sessions are left out."""
    listed = select(keys.c.id, keys.c.name).where(keys.c.id.in_(key_ids), keys.c.web_session_id.is_(None))
    for key in conn.execute(listed).all():
        record(conn, who, "key.revoked", key.id, {"name": key.name, "because": because})


def reload_caller(conn: Connection, caller: Caller, scope: Scope) -> Caller:
    """Its rights under the workspace's lock, so that it cannot hand on what it is losing at this very moment."""
    lock_workspace(conn, caller.workspace_id)
    current = read_caller(conn, caller.key_id)
    if current is None:
        raise UNAUTHORIZED("This key was revoked.")
    current.require_in_force()
    current.require(scope)
    return current


def revoke_key(conn: Connection, caller: Caller, key_id: str) -> ApiKey:
    """Along with every key made from it."""
    lock_workspace(conn, caller.workspace_id)
    query = select(keys).where(keys.c.id == key_id, managed_by(caller))
    if not is_id(key_id) or (key := conn.execute(query).first()) is None:
        raise NOT_FOUND("There is no such key among those that you manage.")
    if revoked := revoke_keys(conn, descends_from(key_id)):
        others = sorted(set(revoked) - {key_id})
        record_revocations(conn, caller, others, "The key that it was made from was revoked.")
        record(conn, caller, "key.revoked", key_id, {"name": key.name, "with": others})
    announce(conn, key_id)  # A repeat, after Redis was away, must not return before the cache knows.
    return ApiKey.model_validate(conn.execute(query).mappings().one())


async def change_keys(
    db: Database,
    directory: Directory,
    change: Callable[Concatenate[Connection, P], T],
    *args: P.args,
    **kwargs: P.kwargs,
) -> T:
    """A transaction that takes rights away. Once this returns, every replica knows."""
    changed: set[str] = set()

    def run(conn: Connection) -> T:
        conn.info["changed_keys"] = changed
        try:
            return change(conn, *args, **kwargs)
        finally:
            del conn.info["changed_keys"]

    result = await db.write(run)
    for key_id in changed:
        await publish_key(db, directory, key_id)
    return result


async def publish_key(db: Database, directory: Directory, key_id: str) -> None:
    """Overwrites the cached record, and reads again, since it may have overwritten a later one."""
    published = None
    while (caller := await db.read(read_caller, key_id)) != published:
        if caller is None:
            await directory.forget_keys([key_id])
        else:
            await directory.replace_key(key_id, caller.model_dump_json())
        published = caller
