"""Making, listing and revoking keys."""

import secrets

from sqlalchemy import Connection, bindparam, select

from cellwright_core.keys.auth import Caller, digest_of, read_caller
from cellwright_core.keys.tables import keys
from cellwright_core.plane import Plane
from cellwright_core.store.paging import PageRequest, fetch_page
from cellwright_core.store.schema import now
from cellwright_core.tasks.service import TaskKind, add_task
from cellwright_wire.base import Listing
from cellwright_wire.errors import FORBIDDEN, NOT_FOUND
from cellwright_wire.ids import new_id
from cellwright_wire.keys import ApiKey, KeyOptions, NewApiKey
from cellwright_wire.policy import Policy

PUBLISH_KEY = TaskKind("publish_key")

_POLICY = select(keys.c.policy).where(keys.c.id == bindparam("id"))


def issue_key(conn: Connection, workspace_id: str, options: KeyOptions) -> NewApiKey:
    key_id = new_id("key")
    token = f"cw_{key_id.removeprefix('key_')}_{secrets.token_hex(24)}"
    key = NewApiKey(id=key_id, created_at=now(), key=token, **options.model_dump())
    conn.execute(
        keys.insert(), key.model_dump(exclude={"key"}) | {"workspace_id": workspace_id, "digest": digest_of(token)}
    )
    return key


def delegate_key(conn: Connection, maker: Caller, options: KeyOptions) -> NewApiKey:
    """A key with no more scopes, no looser a policy and no longer a life than its maker's."""
    if beyond := sorted(set(options.scopes) - maker.scopes):
        raise FORBIDDEN(f"A key cannot have scopes that its maker lacks: {', '.join(beyond)}.")
    bounds = {
        "policy": options.policy.tightened_by(key_policy(conn, maker.key_id)),
        "expires_at": min(filter(None, [options.expires_at, maker.expires_at]), default=None),
    }
    return issue_key(conn, maker.workspace_id, options.model_copy(update=bounds))


def key_policy(conn: Connection, key_id: str) -> Policy:
    return Policy.model_validate(conn.execute(_POLICY, {"id": key_id}).scalar_one())


def list_keys(conn: Connection, workspace_id: str, page: PageRequest) -> Listing[ApiKey]:
    rows, cursor = fetch_page(conn, select(keys).where(keys.c.workspace_id == workspace_id), keys.c.id, page)
    return Listing(data=[ApiKey.model_validate(row) for row in rows], next_cursor=cursor)


async def revoke_key(plane: Plane, workspace_id: str, key_id: str) -> ApiKey:
    """Once this returns, no replica takes the key."""
    key = await plane.db.write(_mark_revoked, workspace_id, key_id)
    await publish_key(plane, key_id)
    return key


async def publish_key(plane: Plane, key_id: str) -> None:
    """Overwrites the cached record. A task repeats this, in case Redis was away."""
    if caller := await plane.db.read(read_caller, key_id):
        await plane.directory.replace_key(key_id, caller.model_dump_json())


def _mark_revoked(conn: Connection, workspace_id: str, key_id: str) -> ApiKey:
    ours = (keys.c.id == key_id) & (keys.c.workspace_id == workspace_id)
    if conn.execute(keys.update().where(ours, keys.c.revoked_at.is_(None)).values(revoked_at=now())).rowcount:
        add_task(conn, PUBLISH_KEY, key_id)
    row = conn.execute(select(keys).where(ours)).mappings().first()
    if row is None:
        raise NOT_FOUND("There is no such key in this workspace.")
    return ApiKey.model_validate(row)
