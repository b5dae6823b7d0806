"""Credentials in SQL."""

import unicodedata

from pydantic import Field
from sqlalchemy import Connection, bindparam, select

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.vault.tables import credentials
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_wire.base import Listing
from cellwright_wire.credentials import Credential
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.ids import is_id
from cellwright_wire.scopes import Scope

_ANY = select(credentials.c.id).where(credentials.c.workspace_id == bindparam("workspace_id")).limit(1)


class CredentialRow(Credential):
    workspace_id: str
    sealed: bytes = Field(repr=False)

    @property
    def public(self) -> Credential:
        return Credential.model_validate(self.model_dump())

    def serves(self, caller: Caller) -> bool:
        return not self.key_ids or caller.key_id in self.key_ids

    def is_known_to(self, caller: Caller) -> bool:
        return self.serves(caller) or Scope.CREDENTIALS_MANAGE in caller.scopes


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def get_credential(conn: Connection, caller: Caller, name_or_id: str) -> CredentialRow:
    named = credentials.c.folded_name == folded(name_or_id).replace("\0", "")
    query = select(credentials).where(credentials.c.workspace_id == caller.workspace_id)
    row = conn.execute(query.where(credentials.c.id == name_or_id if is_id(name_or_id) else named)).mappings().first()
    if row is None or not (credential := CredentialRow.model_validate(row)).is_known_to(caller):
        raise NOT_FOUND(f"There is no credential {name_or_id[:200]!r} for this key. List the credentials to see them.")
    return credential


def list_credentials(conn: Connection, caller: Caller, page: PageRequest) -> Listing[Credential]:
    query = select(credentials).where(credentials.c.workspace_id == caller.workspace_id)
    rows, cursor = fetch_page(conn, query, credentials.c.id, page)
    known = [row.public for row in map(CredentialRow.model_validate, rows) if row.is_known_to(caller)]
    return Listing(data=known, next_cursor=cursor)


def credentials_by_id(conn: Connection, workspace_id: str, ids: list[str]) -> list[CredentialRow]:
    query = select(credentials).where(credentials.c.workspace_id == workspace_id, credentials.c.id.in_(ids))
    return [CredentialRow.model_validate(row) for row in conn.execute(query).mappings()]
