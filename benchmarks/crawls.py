"""Crawls: pages a second beside Crawl4AI, and memory over 10,000 pages."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from aiohttp import web

from benchmarks.arena import DOCS, Arena
from benchmarks.peers import HOME
from benchmarks.timing import Row, until_quiet
from cellwright_node.browsers.runtimes.executable import find_browser

_PEER = HOME / "crawl4ai"
_LARGE_SITE = 10_000


def _crawl4ai_s(urls: list[str], width: int) -> float:
    python = _PEER / "bin" / "python"
    if not python.exists():
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--python", sys.executable, _PEER], check=True)
        subprocess.run([*uv, "pip", "install", "--python", python, "crawl4ai>=0.9,<0.10"], check=True)
    env = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "CRAWL4_AI_BASE_DIRECTORY": str(_PEER)}
    command = [python, "-P", Path(__file__).with_name("crawl4ai_peer.py"), str(find_browser()), str(width)]
    return float(subprocess.check_output(command, input="\n".join(urls), env=env, text=True).split()[-1])


def crawl_rate(arena: Arena) -> Iterator[Row]:
    """Ours is timed from the request to the last page's arrival. The peer's browser is started and warm beforehand."""
    urls = [f"{arena.site.origin}/docs/library/{page.name}" for page in sorted(DOCS.glob("library/*.html"))]
    urls, crawls = urls[: 8 * arena.rounds], arena.docker.sdk().crawls
    row = Row(f"{len(urls)} documentation pages to Markdown", "pages/s", "3×", higher_is_better=True)
    for width in (2, 4)[: arena.rounds] * min(2, arena.rounds):
        until_quiet()
        started = time.perf_counter()
        pages = list(crawls.run(urls, max_depth=0, concurrency=width))
        row.ours.setdefault(f"A crawl, {width} at once", []).append(len(urls) / (time.perf_counter() - started))
        assert sorted(page.url for page in pages if len(page.markdown or "") > 200) == sorted(urls)
        until_quiet()
        row.peers.setdefault(f"Crawl4AI, {width} at once", []).append(len(urls) / _crawl4ai_s(urls, width))
    yield row


def crawl_memory(arena: Arena) -> Iterator[Row]:
    async def page(request: web.Request) -> web.Response:
        number = int(request.path.rpartition("/")[2])
        below = (n for n in range(10 * number + 1, 10 * number + 11) if n < _LARGE_SITE)
        links = "".join(f"<a href={n}>Page {n}</a> " for n in (0, *below))
        return web.Response(text=f"<h1>Page {number}</h1>{links}<p>{'Words. ' * 700}", content_type="text/html")

    stack, start = arena.process, arena.site.route(page, "/tree/*") + "0"
    row, seen = Row(f"Memory of the whole stack in a crawl of {_LARGE_SITE:,} pages", "MB"), set()
    for crawled in stack.sdk().crawls.run(start, max_pages=_LARGE_SITE, requests_per_s=1000):
        assert not crawled.error
        assert crawled.url not in seen
        seen.add(crawled.url)
        if len(seen) % 200 == 0:
            parts = psutil.Process(stack.process.pid).children(recursive=True)
            quarter = f"Quarter {(len(seen) - 1) * 4 // _LARGE_SITE + 1}"
            row.ours.setdefault(quarter, []).append(sum(map(_own_mb, parts)))
    assert len(seen) == _LARGE_SITE
    yield row


def _own_mb(process: psutil.Process) -> float:
    try:
        return float(process.memory_full_info().pss / 2**20)
    except psutil.Error:
        return 0
