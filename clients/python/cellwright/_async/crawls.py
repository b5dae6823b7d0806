"""Crawls: a whole site, a scrape for each page."""

import time
from collections.abc import AsyncIterator, Sequence
from typing import Unpack

from cellwright._async.transport import AsyncTransport, build
from cellwright._async_io import sleep
from cellwright.options import CrawlArguments
from cellwright.paths import api_path
from cellwright_wire.base import Listing
from cellwright_wire.crawls import Crawl, CrawledPage, CrawlOptions, CrawlStatus
from cellwright_wire.errors import ErrorCode
from cellwright_wire.results import TIMEOUT

_POLL_S = 0.3


class AsyncCrawls:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(self, urls: str | Sequence[str], **options: Unpack[CrawlArguments]) -> Crawl:
        """Queues a crawl, and returns at once."""
        wanted = build(CrawlOptions, {"urls": [urls] if isinstance(urls, str) else urls, **options})
        body = wanted.model_dump(mode="json", exclude_none=True)
        return await self._transport.call(Crawl, "POST", "/v1/crawls", json=body)

    async def run(self, urls: str | Sequence[str], **options: Unpack[CrawlArguments]) -> AsyncIterator[CrawledPage]:
        """Starts a crawl and yields its pages as they come. Raises its error if it fails."""
        started = await self.create(urls, **options)
        async for page in self.pages(started.id, follow=True):
            yield page
        if error := (await self.get(started.id)).error:
            raise ErrorCode(error.code, 422)(f"Crawl {started.id} failed. {error.message}")

    async def get(self, crawl_id: str) -> Crawl:
        return await self._transport.call(Crawl, "GET", api_path("crawls", crawl_id))

    def list(self, *, status: CrawlStatus | None = None) -> AsyncIterator[Crawl]:
        """Newest first."""
        return self._transport.pages(Crawl, "/v1/crawls", {"status": status})

    async def pages(self, crawl_id: str, *, after: int = 0, follow: bool = False) -> AsyncIterator[CrawledPage]:
        """Those past the position `after`. With `follow`, it waits for more until the crawl has ended."""
        path = api_path("crawls", crawl_id, "pages")
        while True:
            listing = await self._transport.call(Listing[CrawledPage], "GET", path, params={"cursor": after})
            for page in listing.data:
                yield page
                after = page.position
            if listing.next_cursor:
                continue
            if not follow:
                return
            follow = (await self.get(crawl_id)).ended_at is None
            await sleep(_POLL_S * follow)

    async def wait(self, crawl_id: str, *, timeout_s: float | None = None) -> Crawl:
        """The crawl once it has ended, whether it succeeded or failed."""
        began = time.monotonic()
        while (crawl := await self.get(crawl_id)).ended_at is None:
            if timeout_s is not None and time.monotonic() - began > timeout_s:
                raise TIMEOUT(f"Crawl {crawl.id} is still {crawl.status}. Wait again, or cancel it.")
            await sleep(_POLL_S)
        return crawl

    async def cancel(self, crawl_id: str) -> Crawl:
        return await self._transport.call(Crawl, "POST", api_path("crawls", crawl_id, "cancel"))
