from typing import cast

from litestar import MediaType, Response, Router, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, JSONBody, SkipValidation

from cellwright_api.web.access import TheCaller, ThePage, ThePlane, needs
from cellwright_api.web.queries import query_of
from cellwright_core.domains.crawls import service, tables
from cellwright_core.domains.routines.repository import list_rows
from cellwright_wire.base import Listing
from cellwright_wire.crawls import Crawl, CrawledPage, CrawledPagesQuery, CrawlOptions, CrawlStatus
from cellwright_wire.scopes import Scope


@post(status_code=202, opt=needs(Scope.SESSIONS_WRITE))
async def start_crawl(plane: ThePlane, caller: TheCaller, data: JSONBody[CrawlOptions]) -> Crawl:
    """Poll `/v1/crawls/{id}` until its status is `succeeded` or `failed`."""
    return await service.start_crawl(plane.db, plane.secrets, caller, data)


@get()
async def list_crawls(
    plane: ThePlane, caller: TheCaller, page: ThePage, status: FromQuery[CrawlStatus | None] = None
) -> Listing[Crawl]:
    return await plane.db.read(list_rows, tables.crawls, Crawl, caller.workspace_id, {"status": status}, page)


@get("/{crawl_id:str}")
async def get_crawl(plane: ThePlane, caller: TheCaller, crawl_id: FromPath[str]) -> Crawl:
    return await plane.db.read(service.get_crawl, caller.workspace_id, crawl_id)


@get("/{crawl_id:str}/pages", dependencies={"wanted": query_of(CrawledPagesQuery)})
async def list_crawled_pages(
    plane: ThePlane,
    caller: TheCaller,
    crawl_id: FromPath[str],
    wanted: NamedDependency[SkipValidation[CrawledPagesQuery]],
) -> Listing[CrawledPage]:
    """The pages so far, in the order that they ended. One that failed has an `error`."""
    listing = await service.list_pages(plane.db, plane.secrets, caller.workspace_id, crawl_id, wanted)
    return cast(Listing[CrawledPage], Response(listing, media_type=MediaType.JSON))


@post("/{crawl_id:str}/cancel", status_code=200, opt=needs(Scope.SESSIONS_WRITE))
async def cancel_crawl(plane: ThePlane, caller: TheCaller, crawl_id: FromPath[str]) -> Crawl:
    """It fails as `cancelled`, and keeps the pages that it has. A crawl that has ended stays as it is."""
    return await plane.db.write(service.cancel_crawl, caller, crawl_id)


ROUTES = [
    Router(
        "/v1/crawls",
        route_handlers=[start_crawl, list_crawls, get_crawl, list_crawled_pages, cancel_crawl],
        tags=["crawls"],
        opt=needs(Scope.SESSIONS_READ),
    )
]
