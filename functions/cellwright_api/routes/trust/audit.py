from collections.abc import AsyncIterator

import orjson
from litestar import Router, get
from litestar.di import NamedDependency
from litestar.params import SkipValidation
from litestar.response import Stream

from cellwright_api.web.access import TheCaller, ThePlane, needs
from cellwright_api.web.queries import query_of
from cellwright_api.web.spreadsheets import Rows, csv_download
from cellwright_core.domains.audit.repository import search
from cellwright_core.infra.database.paging import MAX_LIMIT, PageRequest
from cellwright_wire.audit import AuditEntry, AuditPageQuery, AuditQuery
from cellwright_wire.base import Listing
from cellwright_wire.scopes import Scope


@get(dependencies={"wanted": query_of(AuditPageQuery)})
async def list_audit_entries(
    plane: ThePlane, caller: TheCaller, wanted: NamedDependency[SkipValidation[AuditPageQuery]]
) -> Listing[AuditEntry]:
    """Newest first."""
    return await plane.db.read(search, caller.workspace_id, wanted, PageRequest(wanted.cursor, wanted.limit))


@get("/export", dependencies={"wanted": query_of(AuditQuery)}, media_type="text/csv")
async def export_audit_log(
    plane: ThePlane, caller: TheCaller, wanted: NamedDependency[SkipValidation[AuditQuery]]
) -> Stream:
    """Every entry that matches, as CSV."""

    async def batches() -> AsyncIterator[Rows]:
        cursor = None
        while True:
            page = await plane.db.read(search, caller.workspace_id, wanted, PageRequest(cursor, MAX_LIMIT))
            yield map(_row, page.data)
            if not (cursor := page.next_cursor):
                return

    return csv_download("audit.csv", list(AuditEntry.model_fields), batches())


def _row(entry: AuditEntry) -> list[object]:
    return list((entry.model_dump(mode="json") | {"details": orjson.dumps(entry.details).decode()}).values())


ROUTES = [
    Router(
        "/v1/audit", route_handlers=[list_audit_entries, export_audit_log], tags=["audit"], opt=needs(Scope.AUDIT_READ)
    )
]
