"""Making, changing, deleting and opening credentials."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import orjson
from sqlalchemy import Connection, func, select
from sqlalchemy.exc import IntegrityError

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.vault.repository import CredentialRow, credentials_by_id, folded, get_credential
from cellwright_core.domains.vault.tables import credentials
from cellwright_core.domains.vault.totp import parse_totp
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.secrets.service import Secrets
from cellwright_protocol.holds import Secret
from cellwright_wire.credentials import HOLDS, MAX_FIELDS, Credential, CredentialChanges, CredentialOptions, kind_of
from cellwright_wire.errors import CONFLICT, INVALID_REQUEST
from cellwright_wire.ids import new_id

MAX_CREDENTIALS = 10_000


async def create_credential(db: Database, secrets: Secrets, caller: Caller, options: CredentialOptions) -> Credential:
    credential_id = new_id("cred")
    row = CredentialRow(
        id=credential_id,
        workspace_id=caller.workspace_id,
        fields=sorted(options.fields),
        sealed=await _seal(secrets, caller, credential_id, options.fields),
        created_at=(created_at := now()),
        updated_at=created_at,
        **options.model_dump(exclude={"fields"}),
    )
    with _named_once(row.name):
        await db.write(_insert, caller, row)
    return row.public


async def change_credential(
    db: Database, secrets: Secrets, caller: Caller, name_or_id: str, changes: CredentialChanges
) -> Credential:
    before = await db.read(get_credential, caller, name_or_id)
    changes.require_fresh(before.public, "credential")
    settings = changes.model_dump(exclude={"fields", "expected"}, exclude_none=True)
    after = before.model_copy(update=settings | {"updated_at": now()})
    if changes.fields:
        merged = await open_values(secrets, before) | changes.fields
        values = {field: value for field, value in merged.items() if value is not None}
        after.fields, after.sealed = sorted(values), await _seal(secrets, caller, before.id, values)
    with _named_once(after.name):
        await db.write(_replace, caller, before, after, settings | {"fields": sorted(changes.fields)})
    return after.public


def delete_credential(conn: Connection, caller: Caller, name_or_id: str) -> Credential:
    row = get_credential(conn, caller, name_or_id)
    conn.execute(credentials.delete().where(credentials.c.id == row.id))
    record(conn, caller, "credential.deleted", row.id, {"name": row.name})
    return row.public


async def _seal(secrets: Secrets, caller: Caller, credential_id: str, values: dict[str, str]) -> bytes:
    if not 0 < len(values) <= MAX_FIELDS:
        raise INVALID_REQUEST(f"fields: a credential has 1 to {MAX_FIELDS}")
    if blank := [field for field, value in values.items() if not value.strip()]:
        raise INVALID_REQUEST(f"fields.{blank[0]}: it has nothing but spaces")
    if "totp" in values:
        parse_totp(values["totp"])
    return await secrets.seal(caller.workspace_id, credential_id, orjson.dumps(values))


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


async def open_values(secrets: Secrets, row: CredentialRow) -> dict[str, str]:
    values: dict[str, str] = orjson.loads(await secrets.unseal(row.workspace_id, row.id, row.sealed))
    return values


async def inherited_secrets(
    db: Database, secrets: Secrets, workspace_id: str, restrictions: Iterable[str]
) -> list[Secret]:
    """A site may have kept a value in its storage, and may show it again in a fork or a later use of a profile."""
    ids = [restriction.removeprefix(HOLDS) for restriction in restrictions if restriction.startswith(HOLDS)]
    return [
        Secret(value=value, origins=row.origins, kind=kind_of(field))
        for row in (await db.read(credentials_by_id, workspace_id, ids) if ids else [])
        for field, value in (await open_values(secrets, row)).items()
        if kind_of(field) in ("password", "secret")
    ]
