"""Newest-first pages. Ids sort by age, so the cursor is the last id seen."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, Connection, RowMapping, Select

from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.ids import is_id

DEFAULT_LIMIT = 50
MAX_LIMIT = 1000


@dataclass(frozen=True)
class PageRequest:
    cursor: str | None = None
    limit: int = DEFAULT_LIMIT


def fetch_page(
    conn: Connection, query: Select[*tuple[Any, ...]], id_column: Column[str], page: PageRequest
) -> tuple[list[RowMapping], str | None]:
    if page.cursor:
        if not is_id(page.cursor):
            raise INVALID_REQUEST("cursor: pass the next_cursor of the page before, unchanged")
        query = query.where(id_column < page.cursor)
    rows = list(conn.execute(query.order_by(id_column.desc()).limit(page.limit + 1)).mappings())
    return rows[: page.limit], rows[page.limit - 1]["id"] if len(rows) > page.limit else None
