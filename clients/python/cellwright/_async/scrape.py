"""Scraping one URL, or thousands."""

from collections.abc import AsyncIterator, Iterable, Sized
from typing import Unpack

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright._async_io import map_unordered
from cellwright.options import ScrapeArguments
from cellwright.progress import Scraped, progress_bar
from cellwright_wire.errors import INVALID_REQUEST, AuthenticationError, CellwrightError
from cellwright_wire.reading import Extracted
from cellwright_wire.scraping import ScrapeOptions


class AsyncScraper:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def scrape(self, url: str, **options: Unpack[ScrapeArguments]) -> Extracted:
        """Opens a URL in a fresh browser context, and returns the `formats` asked for (default: Markdown)."""
        body = as_json(build(ScrapeOptions, {"url": url, **options}))
        return await self._transport.call(Extracted, "POST", "/v1/scrape", json=body)

    async def scrape_many(
        self, urls: Iterable[str], *, concurrency: int = 8, progress: bool = False, **options: Unpack[ScrapeArguments]
    ) -> AsyncIterator[Scraped]:
        """Yields a result for every URL, in the order that they finish. One URL's failure stops no other."""
        if concurrency < 1:
            raise INVALID_REQUEST("concurrency: must be at least 1")
        build(ScrapeOptions, {"url": "about:blank", **options})  # A wrong option fails once, not for each URL.

        async def attempt(numbered: tuple[int, str]) -> Scraped:
            try:
                return Scraped(*numbered, page=await self.scrape(numbered[1], **options))
            except AuthenticationError:
                raise
            except CellwrightError as error:
                return Scraped(*numbered, error=error)

        with progress_bar(len(urls) if isinstance(urls, Sized) else None, shown=progress) as count:
            async for result in map_unordered(attempt, enumerate(urls), concurrency):
                count(result)
                yield result
