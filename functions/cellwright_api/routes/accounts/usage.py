from collections.abc import AsyncIterator

from litestar import Router, get
from litestar.di import NamedDependency
from litestar.params import SkipValidation
from litestar.response import Stream

from cellwright_api.web.access import TheCaller, ThePlane, needs
from cellwright_api.web.queries import query_of
from cellwright_api.web.spreadsheets import Rows, csv_download
from cellwright_core.domains.usage.service import lines, report
from cellwright_wire.periods import Period
from cellwright_wire.scopes import Scope
from cellwright_wire.usage import Amounts, Usage

ThePeriod = NamedDependency[SkipValidation[Period]]


@get()
async def get_usage(plane: ThePlane, caller: TheCaller, period: ThePeriod) -> Usage:
    """In all, by day and by key. By default, this calendar month (UTC) so far."""
    return await plane.db.read(report, caller.workspace_id, period)


@get("/export", media_type="text/csv")
async def export_usage(plane: ThePlane, caller: TheCaller, period: ThePeriod) -> Stream:
    """CSV, with a row for each day and key."""
    found = await plane.db.read(lines, caller.workspace_id, period)

    async def batches() -> AsyncIterator[Rows]:
        yield ([line.day, line.key_id, line.key_name, *line.amounts.model_dump().values()] for line in found)

    return csv_download("usage.csv", ["day", "key_id", "key_name", *Amounts.model_fields], batches())


ROUTES = [
    Router(
        "/v1/usage",
        route_handlers=[get_usage, export_usage],
        dependencies={"period": query_of(Period)},
        tags=["usage"],
        opt=needs(Scope.USAGE_READ),
    )
]
