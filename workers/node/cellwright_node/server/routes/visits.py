"""Scrapes, and the pages, robots.txt files and sitemaps of crawls."""

import asyncio
import html
import re
import zlib
from collections.abc import Sequence

from aiohttp import web

from cellwright_node.cdp.connection import CdpError
from cellwright_node.guards.links import may_act
from cellwright_node.page.model.changes import now
from cellwright_node.page.read.fetches import MAX_FILE_BYTES, fetch
from cellwright_node.server.routes.context import serving
from cellwright_node.session.services import Services
from cellwright_node.session.visit import Visitor
from cellwright_plumbing.transport import json_reply, read_body
from cellwright_protocol.visits import Found, Visit, Visited
from cellwright_wire.errors import CellwrightError
from cellwright_wire.results import NAVIGATION_FAILED

routes = web.RouteTableDef()

_MAX_LINKS = 50_000
_MAX_ROBOTS_BYTES = 500 * 1024
# An XML parser would expand a hostile file's entities. An image's `loc` has a prefix, and is left out.
_LOCATION = re.compile(r"<loc>\s*(?:<!\[CDATA\[)?([^<]{1,4000}?)(?:\]\]>)?\s{0,200}</loc>")
_STEP_IN_TIME = re.compile(r"\b(next|prev\w*|last|following) (day|week|month|year)\b", re.IGNORECASE)


@routes.post("/sessions/{id}/scrape")
async def scrape(request: web.Request) -> web.Response:
    visit = await read_body(request, Visit)
    with serving(request) as session:
        return json_reply(await Visitor(session, visit).read())


@routes.post("/sessions/{id}/crawl/page")
async def crawl_page(request: web.Request) -> web.Response:
    visit = await read_body(request, Visit)
    with serving(request) as session:
        engine, visitor = session.engine, Visitor(session, visit)
        tab = await engine.tabs.current()
        page = await visitor.read()
        visited = Visited(
            status=page.status, page=page, retry_after=visitor.response.retry_after if visitor.response else ""
        )
        if visitor.is_page and visit.finds_links:
            facts = await engine.read(lambda tab: tab.main.document.script.crawl_facts(), tab.id)
            visited.digest, visited.undated_digest = facts["digest"][:40], facts["undated_digest"][:40]
            visited.links = await _judged(facts["links"], visit)
        for popup in [other for other in engine.tabs.all.values() if other is not tab]:
            await engine.tabs.shut(popup)
    return json_reply(visited)


@routes.post("/sessions/{id}/crawl/{kind:robots|sitemap}")
async def crawl_file(request: web.Request) -> web.Response:
    visit = await read_body(request, Visit)
    with serving(request) as session:
        visited, data = await _fetch(session, visit)
    if request.match_info["kind"] == "robots":
        visited.robots = data[:_MAX_ROBOTS_BYTES].decode("utf-8-sig", "replace").replace("\0", "")
        return json_reply(visited)
    is_index, urls = await asyncio.to_thread(_locations, data)
    if is_index:
        visited.sitemaps = urls[:_MAX_LINKS]
    else:
        visited.links = await _judged([(url, "", False) for url in urls], visit)
    return json_reply(visited)


async def _fetch(session: Services, visit: Visit) -> tuple[Visited, bytes]:
    engine, started = session.engine, now()
    try:
        async with asyncio.timeout(visit.timeout_ms / 1000):
            fetched = await fetch(engine.tabs, visit.url)
    except (TimeoutError, CdpError):
        raise NAVIGATION_FAILED(f"{visit.url} did not answer within timeout_ms.") from None
    except CellwrightError as error:
        raise engine.network.refusal(visit.url, started) or error from None
    if fetched.status >= 400 and (refusal := engine.network.refusal(visit.url, started)):
        raise refusal
    return Visited(status=fetched.status, retry_after=fetched.retry_after), fetched.data


def _locations(data: bytes) -> tuple[bool, list[str]]:
    """Whether it is an index of other sitemaps, and its addresses. It may be gzipped, and may be plain lines."""
    if data.startswith(b"\x1f\x8b"):
        try:
            data = zlib.decompressobj(wbits=31).decompress(data, MAX_FILE_BYTES)
        except zlib.error:
            return False, []
    text = data.decode("utf-8-sig", "replace").lstrip()
    if not text.startswith("<"):
        return False, [line for line in text.split() if line.startswith("http")]
    return "<sitemapindex" in text[:5000], [html.unescape(url).strip() for url in _LOCATION.findall(text)]


async def _judged(links: Sequence[tuple[str, str, bool]], visit: Visit) -> list[Found]:
    def judge() -> list[Found]:
        return [
            Found(
                url=url,
                acts=visit.signed_in and (acts or may_act(url, words)),
                steps_in_time=bool(_STEP_IN_TIME.search(words)),
            )
            for url, words, acts in links[:_MAX_LINKS]
        ]

    return await asyncio.to_thread(judge) if visit.signed_in or len(links) > 2000 else judge()
