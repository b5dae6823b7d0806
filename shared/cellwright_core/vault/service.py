"""Making, changing and deleting credentials."""

from collections.abc import Iterator
from contextlib import contextmanager

import orjson
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import IntegrityError

from cellwright_core.audit.service import record
from cellwright_core.keys.auth import Caller
from cellwright_core.plane import Plane
from cellwright_core.store.schema import now
from cellwright_core.vault.rows import CredentialRow, folded, get_credential, open_values
from cellwright_core.vault.tables import credentials
from cellwright_core.vault.totp import parse_totp
from cellwright_wire.credentials import MAX_FIELDS, Credential, CredentialChanges, CredentialOptions
from cellwright_wire.errors import CONFLICT, INVALID_REQUEST
from cellwright_wire.ids import new_id

MAX_CREDENTIALS = 10_000


async def create_credential(plane: Plane, caller: Caller, options: CredentialOptions) -> Credential:
    credential_id = new_id("cred")
    row = CredentialRow(
        id=credential_id,
        workspace_id=caller.workspace_id,
        fields=sorted(options.fields),
        sealed=await _seal(plane, caller, credential_id, options.fields),
        created_at=(created_at := now()),
        updated_at=created_at,
        **options.model_dump(exclude={"fields"}),
    )
    with _named_once(row.name):
        await plane.db.write(_insert, caller, row)
    return row.public


async def change_credential(plane: Plane, caller: Caller, name_or_id: str, changes: CredentialChanges) -> Credential:
    before = await plane.db.read(get_credential, caller, name_or_id)
    settings = changes.model_dump(exclude={"fields"}, exclude_none=True)
    after = before.model_copy(update=settings | {"updated_at": now()})
    if changes.fields:
        merged = await open_values(plane, before) | changes.fields
        values = {field: value for field, value in merged.items() if value is not None}
        after.fields, after.sealed = sorted(values), await _seal(plane, caller, before.id, values)
    with _named_once(after.name):
        await plane.db.write(_replace, caller, before, after, settings | {"fields": sorted(changes.fields)})
    return after.public


def delete_credential(conn: Connection, caller: Caller, name_or_id: str) -> Credential:
    row = get_credential(conn, caller, name_or_id)
    conn.execute(credentials.delete().where(credentials.c.id == row.id))
    record(conn, caller, "credential.deleted", row.id, {"name": row.name})
    return row.public


async def _seal(plane: Plane, caller: Caller, credential_id: str, values: dict[str, str]) -> bytes:
    if not 0 < len(values) <= MAX_FIELDS:
        raise INVALID_REQUEST(f"fields: a credential has 1 to {MAX_FIELDS}")
    if blank := [field for field, value in values.items() if not value.strip()]:
        raise INVALID_REQUEST(f"fields.{blank[0]}: it has nothing but spaces")
    if "totp" in values:
        parse_totp(values["totp"])
    return await plane.secrets.seal(caller.workspace_id, credential_id, orjson.dumps(values))


@contextmanager
def _named_once(name: str) -> Iterator[None]:
    try:
        yield
    except IntegrityError:
        raise CONFLICT(f"A credential is already named {name!r}. Change that one, or choose another name.") from None


def _insert(conn: Connection, caller: Caller, row: CredentialRow) -> None:
    count = select(func.count()).where(credentials.c.workspace_id == row.workspace_id)
    if conn.execute(count).scalar_one() >= MAX_CREDENTIALS:
        raise CONFLICT(f"A workspace may have {MAX_CREDENTIALS:,} credentials. Delete one first.")
    conn.execute(credentials.insert(), row.model_dump() | {"folded_name": folded(row.name)})
    record(conn, caller, "credential.created", row.id, row.public.model_dump(include={*CredentialOptions.model_fields}))


def _replace(
    conn: Connection, caller: Caller, before: CredentialRow, after: CredentialRow, changed: dict[str, object]
) -> None:
    unchanged = (credentials.c.id == before.id) & (credentials.c.updated_at == before.updated_at)
    values = after.model_dump(exclude={"last_used_at"}) | {"folded_name": folded(after.name)}
    if not conn.execute(credentials.update().where(unchanged).values(values)).rowcount:
        raise CONFLICT("Someone else changed this credential at the same moment. Try again.")
    record(conn, caller, "credential.changed", after.id, {"name": after.name} | changed)
