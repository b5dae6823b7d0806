"""Run by the peer's own Python: prints how many seconds Crawl4AI takes to turn the URLs on its input into Markdown."""

import asyncio
import sys
import time

from crawl4ai import AsyncWebCrawler, BrowserConfig, CacheMode, CrawlerRunConfig, SemaphoreDispatcher
from playwright.async_api import BrowserType

BROWSER, WIDTH = sys.argv[1], int(sys.argv[2])
launch = BrowserType.launch
BrowserType.launch = lambda self, **options: launch(self, **options | {"executable_path": BROWSER, "channel": None})


async def main(urls: list[str]) -> None:
    config = CrawlerRunConfig(
        cache_mode=CacheMode.DISABLED, delay_before_return_html=0, mean_delay=0, max_range=0, verbose=False
    )
    async with AsyncWebCrawler(config=BrowserConfig(verbose=False)) as crawler:
        await crawler.arun(urls[0], config)
        started = time.perf_counter()
        results = await crawler.arun_many(urls, config, dispatcher=SemaphoreDispatcher(semaphore_count=WIDTH))
        seconds = time.perf_counter() - started
    assert [result.success and len(result.markdown) > 200 for result in results] == [True] * len(urls)
    print(seconds)


asyncio.run(main(sys.stdin.read().split()))
