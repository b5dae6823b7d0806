"""Making, listing and revoking keys. A key never has more rights than its maker, then or later."""

import secrets
from collections.abc import Callable, Collection
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import ColumnElement, Connection, bindparam, select

from cellwright_core.audit.service import Actor, record
from cellwright_core.keys.auth import Caller, digest_of, read_caller
from cellwright_core.keys.tables import keys
from cellwright_core.plane import Plane
from cellwright_core.store.paging import PageRequest, fetch_page
from cellwright_core.store.schema import now
from cellwright_core.tasks.service import TaskKind, add_task
from cellwright_core.workspaces.service import lock_workspace
from cellwright_wire.base import Listing
from cellwright_wire.errors import FORBIDDEN, INVALID_REQUEST, NOT_FOUND, UNAUTHORIZED
from cellwright_wire.ids import is_id, new_id
from cellwright_wire.keys import ApiKey, KeyOptions, NewApiKey
from cellwright_wire.policy import Policy
from cellwright_wire.scopes import Scope

P = ParamSpec("P")
T = TypeVar("T")

PUBLISH_KEY = TaskKind("publish_key")

_POLICY = select(keys.c.policy).where(keys.c.id == bindparam("id"))


def issue_key(conn: Connection, workspace_id: str, options: KeyOptions, maker: Caller | None = None) -> NewApiKey:
    key_id = new_id("key")
    token = f"cw_{key_id.removeprefix('key_')}_{secrets.token_hex(24)}"
    key = NewApiKey(id=key_id, created_at=now(), key=token, made_by=maker and maker.actor_id, **options.model_dump())
    hidden = {
        "workspace_id": workspace_id,
        "digest": digest_of(token),
        "user_id": maker and maker.user_id,
        "root_id": maker.family if maker and not maker.web_session_id else None,
    }
    conn.execute(keys.insert(), key.model_dump(exclude={"key"}) | hidden)
    return key


def delegate_key(conn: Connection, maker: Caller, options: KeyOptions) -> NewApiKey:
    """A key with no more scopes, no looser a policy and no longer a life than its maker's."""
    maker = reload_caller(conn, maker, Scope.KEYS_MANAGE)
    if beyond := sorted(set(options.scopes) - maker.scopes):
        raise FORBIDDEN(f"A key cannot have scopes that its maker lacks: {', '.join(beyond)}.")
    if options.expires_at and options.expires_at <= now():
        raise INVALID_REQUEST("expires_at: that time has passed")
    maker_expires_at = None if maker.web_session_id else maker.expires_at
    bounds = {
        "scopes": sorted(set(options.scopes)),
        "policy": options.policy.tightened_by(key_policy(conn, maker.key_id)),
        "expires_at": min(filter(None, [options.expires_at, maker_expires_at]), default=None),
        "max_requests_per_s": min(filter(None, [options.max_requests_per_s, maker.max_requests_per_s]), default=None),
    }
    key = issue_key(conn, maker.workspace_id, options.model_copy(update=bounds), maker)
    record_new_key(conn, maker, key)
    return key


def record_new_key(conn: Connection, who: Caller | Actor, key: ApiKey) -> None:
    record(conn, who, "key.created", key.id, key.model_dump(include={"name", "scopes", "expires_at"}))


def reload_caller(conn: Connection, caller: Caller, scope: Scope) -> Caller:
    """Its rights under the workspace's lock, so that it cannot hand on what it is losing at this very moment."""
    lock_workspace(conn, caller.workspace_id)
    current = read_caller(conn, caller.key_id)
    if current is None:
        raise UNAUTHORIZED("This key was revoked.")
    current.require_in_force()
    current.require(scope)
    return current


def key_policy(conn: Connection, key_id: str) -> Policy:
    return Policy.model_validate(conn.execute(_POLICY, {"id": key_id}).scalar_one())


def list_keys(conn: Connection, caller: Caller, page: PageRequest) -> Listing[ApiKey]:
    rows, cursor = fetch_page(conn, select(keys).where(_managed_by(caller)), keys.c.id, page)
    return Listing(data=[ApiKey.model_validate(row) for row in rows], next_cursor=cursor)


def revoke_key(conn: Connection, caller: Caller, key_id: str) -> ApiKey:
    """Along with every key made from it."""
    lock_workspace(conn, caller.workspace_id)
    query = select(keys).where(keys.c.id == key_id, _managed_by(caller))
    if not is_id(key_id) or conn.execute(query).first() is None:
        raise NOT_FOUND("There is no such key among those that you manage.")
    if revoked := revoke_keys(conn, _descends_from(key_id)):
        record(conn, caller, "key.revoked", key_id, {"with": sorted(set(revoked) - {key_id})})
    announce(conn, key_id)  # A repeat, after Redis was away, must not return before the cache knows.
    return ApiKey.model_validate(conn.execute(query).mappings().one())


def revoke_keys(conn: Connection, *which: ColumnElement[bool]) -> list[str]:
    change = keys.update().where(*which, keys.c.revoked_at.is_(None)).values(revoked_at=now())
    revoked = list(conn.scalars(change.returning(keys.c.id)))
    for key_id in revoked:
        announce(conn, key_id)
    return revoked


def follow_role(conn: Connection, workspace_id: str, user_id: str, scopes: Collection[Scope]) -> None:
    """A person's web sessions get these scopes. The keys that they made lose any others, for good."""
    theirs = (keys.c.workspace_id == workspace_id) & (keys.c.user_id == user_id) & keys.c.revoked_at.is_(None)
    for key in conn.execute(select(keys.c.id, keys.c.scopes, keys.c.web_session_id).where(theirs)).all():
        left = sorted(scopes if key.web_session_id else set(scopes) & set(key.scopes))
        if not left:
            revoke_keys(conn, keys.c.id == key.id)
        elif left != sorted(key.scopes):
            conn.execute(keys.update().where(keys.c.id == key.id).values(scopes=left))
            announce(conn, key.id)


def announce(conn: Connection, key_id: str) -> None:
    """Says that a key's row changed. `change_keys` publishes it at once, and a task does in case that fails."""
    add_task(conn, PUBLISH_KEY, key_id)
    conn.info.get("changed_keys", set()).add(key_id)


async def change_keys(
    plane: Plane, change: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
) -> T:
    """A transaction that takes rights away. Once this returns, every replica knows."""
    changed: set[str] = set()

    def run(conn: Connection) -> T:
        conn.info["changed_keys"] = changed
        try:
            return change(conn, *args, **kwargs)
        finally:
            del conn.info["changed_keys"]

    result = await plane.db.write(run)
    for key_id in changed:
        await publish_key(plane, key_id)
    return result


async def publish_key(plane: Plane, key_id: str) -> None:
    """Overwrites the cached record, and reads again, since it may have overwritten a later one."""
    published = None
    while (caller := await plane.db.read(read_caller, key_id)) != published:
        if caller is None:
            await plane.directory.forget_keys([key_id])
        else:
            await plane.directory.replace_key(key_id, caller.model_dump_json())
        published = caller


def _managed_by(caller: Caller) -> ColumnElement[bool]:
    listed = (keys.c.workspace_id == caller.workspace_id) & keys.c.web_session_id.is_(None)
    return listed if Scope.WORKSPACE_MANAGE in caller.scopes else listed & _descends_from(caller.actor_id)


def _descends_from(maker_id: str) -> ColumnElement[bool]:
    first, child = keys.alias(), keys.alias()
    line = select(first.c.id).where((first.c.id == maker_id) | (first.c.made_by == maker_id)).cte(recursive=True)
    line = line.union(select(child.c.id).join(line, child.c.made_by == line.c.id))
    return keys.c.id.in_(select(line.c.id))
