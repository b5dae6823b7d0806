"""Reading routines, runs and schedules from SQL."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel
from sqlalchemy import Connection, RowMapping, Table, select

from cellwright_core.domains.routines.tables import routines
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_wire.base import Listing
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.ids import is_id
from cellwright_wire.routines import Routine

M = TypeVar("M", bound=BaseModel)


def get_row(conn: Connection, table: Table, workspace_id: str, row_id: str, *, lock: bool = False) -> RowMapping:
    query = select(table).where(table.c.id == row_id, table.c.workspace_id == workspace_id)
    row = conn.execute(query.with_for_update() if lock else query).mappings().first() if is_id(row_id) else None
    if row is None:
        raise NOT_FOUND(f"There is no such {table.name.removesuffix('s')} in this workspace.")
    return row


def list_rows(
    conn: Connection, table: Table, model: type[M], workspace_id: str, filters: Mapping[str, Any], page: PageRequest
) -> Listing[M]:
    """Filters that are None are left out."""
    if any(name.endswith("_id") and value is not None and not is_id(value) for name, value in filters.items()):
        return Listing(data=[])
    wanted = [table.c[name] == value for name, value in filters.items() if value is not None]
    rows, cursor = fetch_page(
        conn, select(table).where(table.c.workspace_id == workspace_id, *wanted), table.c.id, page
    )
    return Listing(data=[model.model_validate(row) for row in rows], next_cursor=cursor)


def get_routine(conn: Connection, workspace_id: str, routine_id: str, *, lock: bool = False) -> Routine:
    return Routine.model_validate(get_row(conn, routines, workspace_id, routine_id, lock=lock))
