"""The `crawl` tool."""

import asyncio
from contextlib import suppress

from pydantic import Field

from cellwright.mcp.tools import Context, Reply, Tool
from cellwright.text import quoted

_WAIT_S = 40  # Clients give up on a call after a minute.
_TEXT_CHARS = 40_000


class Crawl(Tool):
    """A site's pages as Markdown."""

    name = "crawl"
    read_only = True
    url: str = Field(max_length=2000)
    max_pages: int = 20
    links_only: bool = False

    async def run(self, context: Context) -> Reply:
        """In place of an address, `url` may be where an earlier reply stopped."""
        crawls = context.client.crawls
        crawl_id, _, position = self.url.strip().partition(":")
        if not crawl_id.startswith("crawl_"):
            started = await crawls.create(
                self.url, max_pages=self.max_pages, links_only=self.links_only, main_content=not self.links_only
            )
            crawl_id, position = started.id, ""
        parts, after, size = [], int(position) if position.isdecimal() else 0, 0
        with suppress(TimeoutError):
            async with asyncio.timeout(_WAIT_S):
                async for page in crawls.pages(crawl_id, after=after, follow=True):
                    text = page.error.message if page.error else page.markdown or ""
                    cut = f"\n(Cut short: scrape it with offset={_TEXT_CHARS}.)" * (len(text) > _TEXT_CHARS)
                    parts.append(f"Page: {quoted(page.title)} {page.url}\n{text[:_TEXT_CHARS]}{cut}".strip())
                    after, size = page.position, size + len(parts[-1])
                    if size > _TEXT_CHARS:
                        break
        crawl = await crawls.get(crawl_id)
        summary = f"Crawl {crawl.status}: {crawl.pages_succeeded} pages, {crawl.pages_failed} failed."
        if crawl.ended_at is None or after < crawl.pages_succeeded + crawl.pages_failed:
            summary += f' For more, pass url="{crawl_id}:{after}".'
        elif not crawl.complete:
            summary += f" {crawl.error.message}" if crawl.error else " The site has more than max_pages."
        return ["\n\n".join([summary, *parts])]
