"""A crawl's row, from being asked for to its end, and reading its pages."""

import asyncio
import zlib
from datetime import timedelta
from typing import Any

import orjson
from sqlalchemy import Connection, RowMapping, func, select

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.crawls.addresses import parse_address
from cellwright_core.domains.crawls.frontier import Candidate, CrawlRow, Frontier, load_crawl
from cellwright_core.domains.crawls.tables import crawl_pages, crawls
from cellwright_core.domains.profiles.repository import get_profile
from cellwright_core.domains.routines.repository import get_row
from cellwright_core.domains.routines.rights import lasting_key
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.secrets.service import Secrets
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_wire.crawls import Crawl, CrawledPagesQuery, CrawlOptions
from cellwright_wire.errors import RATE_LIMITED, CellwrightError
from cellwright_wire.ids import new_id
from cellwright_wire.routines import CANCELLED
from cellwright_wire.scopes import Scope

CRAWL = TaskKind("crawl", "crawls")
"""A crawl has one for each page that it may open at once. Its subject is the crawl's id, a space and its number."""

_MAX_UNDER_WAY = 100
_HISTORY = timedelta(days=7)
_REPLY_BYTES = 8 * 2**20
_SUMMARY = ("url", "title", "status", "content_type", "settled")


async def start_crawl(db: Database, secrets: Secrets, caller: Caller, options: CrawlOptions) -> Crawl:
    if options.profile:
        caller.require(Scope.PROFILES_USE)
        await db.read(get_profile, caller.workspace_id, options.profile.name)
    crawl_id = new_id("crawl")
    sealed = await secrets.seal(caller.workspace_id, crawl_id, options.model_dump_json().encode())
    starts = [address for url in options.urls if (address := parse_address(url))]

    def insert(conn: Connection) -> Crawl:
        under_way = select(func.count()).where(
            crawls.c.workspace_id == caller.workspace_id, crawls.c.ended_at.is_(None)
        )
        if conn.execute(under_way).scalar_one() >= _MAX_UNDER_WAY:
            raise RATE_LIMITED(f"This workspace has {_MAX_UNDER_WAY} crawls under way. Wait for some to end.")
        crawl = CrawlRow(
            id=crawl_id,
            workspace_id=caller.workspace_id,
            key_id=lasting_key(conn, caller),
            status="queued",
            sealed=sealed,
            urls=[address.origin + address.path for address in starts],
            sites=sorted({address.site for address in starts}),
            max_pages=options.max_pages,
            created_at=now(),
        )
        conn.execute(crawls.insert(), crawl.model_dump())
        frontier = Frontier(conn, crawl, options)
        frontier.add([Candidate(address, 0) for address in starts])
        frontier.save()
        for number in range(min(options.concurrency, options.max_pages)):
            add_task(conn, CRAWL, f"{crawl_id} {number}")
        return crawl.describe()

    return await db.write(insert)


def get_crawl(conn: Connection, workspace_id: str, crawl_id: str) -> Crawl:
    return Crawl.model_validate(get_row(conn, crawls, workspace_id, crawl_id))


def fail_crawl(conn: Connection, crawl_id: str, error: CellwrightError) -> Crawl:
    """The first end stands."""
    crawl = load_crawl(conn, crawl_id, lock=True)
    crawl.end(conn, error)
    return crawl.describe()


def cancel_crawl(conn: Connection, caller: Caller, crawl_id: str) -> Crawl:
    cancelled = CANCELLED(f"{caller.name} cancelled this crawl.")
    return fail_crawl(conn, get_crawl(conn, caller.workspace_id, crawl_id).id, cancelled)


async def list_pages(
    db: Database, secrets: Secrets, workspace_id: str, crawl_id: str, query: CrawledPagesQuery
) -> bytes:
    """A `Listing` of `CrawledPage`, as JSON. Large pages make it shorter than the limit."""
    rows, last = await db.read(_ended_pages, workspace_id, crawl_id, query)
    data: list[dict[str, Any]] = []
    size = 0
    for row in rows:
        page: dict[str, Any] = {"url": row["url"], "title": "", "status": None}
        if row["sealed"]:
            packed = await secrets.unseal(workspace_id, f"{crawl_id}/{row['key']}", row["sealed"])
            page = orjson.loads(text := await asyncio.to_thread(zlib.decompress, packed))
            size += len(text) * query.content
        page = page if query.content else {name: page[name] for name in _SUMMARY if name in page}
        data.append(
            page | {"requested_url": row["url"], **{name: row[name] for name in ("position", "depth", "error")}}
        )
        if size > _REPLY_BYTES:
            break
    more = data and data[-1]["position"] < last
    return orjson.dumps({"data": data, "next_cursor": str(data[-1]["position"]) if more else None})


def _ended_pages(
    conn: Connection, workspace_id: str, crawl_id: str, query: CrawledPagesQuery
) -> tuple[list[RowMapping], int]:
    """With the position of the crawl's last page."""
    crawl, pages = get_crawl(conn, workspace_id, crawl_id), crawl_pages.c
    later = (pages.crawl_id == crawl_id) & (pages.position > int(query.cursor or 0))
    sizes = select(pages.position, func.length(pages.sealed)).where(later).order_by(pages.position).limit(query.limit)
    until, room = 0, _REPLY_BYTES
    for position, size in conn.execute(sizes).all():
        if room > 0:
            until, room = position, room - (size or 0)
    rows = conn.execute(select(crawl_pages).where(later, pages.position <= until).order_by(pages.position))
    return list(rows.mappings()), crawl.pages_succeeded + crawl.pages_failed


async def forget_old_crawls(db: Database) -> None:
    """One in each transaction, since its pages go with it."""

    def forget_one(conn: Connection) -> int:
        oldest = select(crawls.c.id).where(crawls.c.ended_at < now() - _HISTORY).limit(1)
        return conn.execute(crawls.delete().where(crawls.c.id.in_(oldest))).rowcount

    while await db.write(forget_one):
        pass
