"""Extensions in SQL."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, func, select

from cellwright_core.domains.extensions.tables import extensions
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_wire.base import Listing
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.extensions import Extension
from cellwright_wire.ids import is_id

_PRESENT = extensions.c.deleted_at.is_(None)


class ExtensionRow(Extension):
    workspace_id: str
    upload_id: str
    deleted_at: datetime | None = None

    @property
    def public(self) -> Extension:
        return Extension.model_validate(self.model_dump())

    @property
    def prefix(self) -> str:
        return f"{self.workspace_id}/extensions/{self.id}/{self.upload_id}"

    @property
    def key(self) -> str:
        return f"{self.prefix}/archive"


def get_extension(
    conn: Connection, workspace_id: str, extension_id: str, *, even_deleted: bool = False, lock: bool = False
) -> ExtensionRow:
    query = select(extensions).where(extensions.c.workspace_id == workspace_id, extensions.c.id == extension_id)
    row = conn.execute(query.with_for_update() if lock else query).mappings().first() if is_id(extension_id) else None
    if row is None or (row["deleted_at"] and not even_deleted):
        raise NOT_FOUND(f"There is no extension {extension_id[:50]!r} in this workspace. List them, or upload it.")
    return ExtensionRow.model_validate(row)


def extensions_of_session(conn: Connection, workspace_id: str, ids: Sequence[str]) -> list[ExtensionRow]:
    return [get_extension(conn, workspace_id, extension_id, even_deleted=True) for extension_id in ids]


def list_extensions(conn: Connection, workspace_id: str, page: PageRequest) -> Listing[Extension]:
    query = select(extensions).where(extensions.c.workspace_id == workspace_id, _PRESENT)
    rows, cursor = fetch_page(conn, query, extensions.c.id, page)
    return Listing(data=[Extension.model_validate(row) for row in rows], next_cursor=cursor)


def every_extension(conn: Connection) -> list[ExtensionRow]:
    """Of all workspaces."""
    return [ExtensionRow.model_validate(row) for row in conn.execute(select(extensions)).mappings()]


def count_and_bytes(conn: Connection, workspace_id: str) -> tuple[int, int]:
    totals = select(func.count(), func.coalesce(func.sum(extensions.c.size), 0))
    count, size = conn.execute(totals.where(extensions.c.workspace_id == workspace_id, _PRESENT)).one()
    return count, int(size)
