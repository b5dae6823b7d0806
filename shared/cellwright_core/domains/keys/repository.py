"""API keys in SQL. Only a token's SHA-256 is stored."""

import hashlib
import secrets
from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, bindparam, select

from cellwright_core.domains.accounts.tables import users
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.tables import keys
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_wire.base import Listing
from cellwright_wire.ids import new_id
from cellwright_wire.keys import ApiKey, KeyOptions, NewApiKey
from cellwright_wire.policy import Policy
from cellwright_wire.scopes import Scope


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def read_caller(conn: Connection, key_id: str) -> Caller | None:
    row = conn.execute(select(keys, keys.c.id.label("key_id")).where(keys.c.id == key_id)).mappings().first()
    return None if row is None else Caller.model_validate(row)


PUBLISH_KEY = TaskKind("publish_key")

_POLICY = select(keys.c.policy).where(keys.c.id == bindparam("id"))


def issue_key(
    conn: Connection, workspace_id: str, options: KeyOptions, maker: Caller | None = None, granted_to: str | None = None
) -> NewApiKey:
    key_id = new_id("key")
    token = f"cw_{key_id.removeprefix('key_')}_{secrets.token_hex(24)}"
    made_by = maker and maker.actor_id
    key = NewApiKey(
        id=key_id, created_at=now(), key=token, made_by=made_by, granted_to=granted_to, **options.model_dump()
    )
    hidden = {
        "workspace_id": workspace_id,
        "digest": digest_of(token),
        "user_id": maker and maker.user_id,
        "root_id": maker.family if maker and not maker.web_session_id else None,
    }
    conn.execute(keys.insert(), key.model_dump(exclude={"key", "made_by_name"}) | hidden)
    return key


def key_policy(conn: Connection, key_id: str) -> Policy:
    return Policy.model_validate(conn.execute(_POLICY, {"id": key_id}).scalar_one())


def list_keys(conn: Connection, caller: Caller, page: PageRequest) -> Listing[ApiKey]:
    rows, cursor = fetch_page(conn, select(keys).where(managed_by(caller)), keys.c.id, page)
    makers = {row["made_by"] for row in rows}
    names = {
        maker.id: maker.name
        for table in (users, keys)
        for maker in conn.execute(select(table.c.id, table.c.name).where(table.c.id.in_(makers)))
    }
    listed = [ApiKey.model_validate({**row, "made_by_name": names.get(row["made_by"])}) for row in rows]
    return Listing(data=listed, next_cursor=cursor)


def revoke_keys(conn: Connection, *which: ColumnElement[bool]) -> list[str]:
    change = keys.update().where(*which, keys.c.revoked_at.is_(None)).values(revoked_at=now())
    revoked = list(conn.scalars(change.returning(keys.c.id)))
    for key_id in revoked:
        announce(conn, key_id)
    return revoked


def follow_role(conn: Connection, workspace_id: str, user_id: str, scopes: Collection[Scope]) -> list[str]:
    """A person's web sessions get these scopes. The keys that they made lose any others, for good.

    Returns the keys that had none left, and so were revoked.
    """
    revoked = []
    theirs = (keys.c.workspace_id == workspace_id) & (keys.c.user_id == user_id) & keys.c.revoked_at.is_(None)
    for key in conn.execute(select(keys.c.id, keys.c.scopes, keys.c.web_session_id).where(theirs)).all():
        left = sorted(scopes if key.web_session_id else set(scopes) & set(key.scopes))
        if not left:
            revoked += revoke_keys(conn, keys.c.id == key.id)
        elif left != sorted(key.scopes):
            conn.execute(keys.update().where(keys.c.id == key.id).values(scopes=left))
            announce(conn, key.id)
    return revoked


def announce(conn: Connection, key_id: str) -> None:
    """Says that a key's row changed. `change_keys` publishes it at once, and a task does in case that fails."""
    add_task(conn, PUBLISH_KEY, key_id)
    conn.info.get("changed_keys", set()).add(key_id)


def managed_by(caller: Caller) -> ColumnElement[bool]:
    listed = (keys.c.workspace_id == caller.workspace_id) & keys.c.web_session_id.is_(None)
    return listed if Scope.WORKSPACE_MANAGE in caller.scopes else listed & descends_from(caller.actor_id)


def descends_from(maker_id: str) -> ColumnElement[bool]:
    first, child = keys.alias(), keys.alias()
    line = select(first.c.id).where((first.c.id == maker_id) | (first.c.made_by == maker_id)).cte(recursive=True)
    line = line.union(select(child.c.id).join(line, child.c.made_by == line.c.id))
    return keys.c.id.in_(select(line.c.id))
