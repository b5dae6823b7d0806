"""A page's content as Markdown, text, HTML or links, with that of its frames in place."""

import asyncio
import html
from contextlib import suppress
from dataclasses import dataclass

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.bridge import Form
from cellwright_node.page.model.frame_search import FRAME_ANSWERS_S, MAX_FRAME_DEPTH
from cellwright_node.page.model.frames import Document, Element
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.read.cursors import Cursors, at
from cellwright_wire.errors import TOO_LARGE
from cellwright_wire.reading import MAX_PAGE_CHARS, Content, ContentQuery, Link


@dataclass(frozen=True)
class Whole:
    url: str
    title: str
    content: str


class Contents:
    def __init__(self, refs: Refs) -> None:
        self._refs = refs
        self._cursors = Cursors[Whole](keep=2)

    async def page(self, tab: Tab, query: ContentQuery) -> Content:
        key, start = None, 0
        if query.cursor:
            key, whole, start = self._cursors.load(query.cursor)
        elif query.ref:
            with self._refs.element(query.ref, tab) as element:
                whole = await read_part(tab, element, query.format)
        else:
            whole = await read_whole(tab, query.format, query.main_content)
        end, cursor = start + query.max_chars, None
        if end < len(whole.content):
            end = whole.content.rfind("\n", start + query.max_chars // 2, end) + 1 or end
            cursor = at(key or self._cursors.save(whole), end)
        return Content(url=whole.url, title=whole.title, content=whole.content[start:end], next_cursor=cursor)


async def read_whole(tab: Tab, form: Form, main_only: bool) -> Whole:
    document = tab.main.document
    if main_only:
        await document.load("readability")
    reply = await document.script.content(form, main_only)
    tab.title = reply["title"]
    content = await _with_frames(document, reply["content"], form)
    if form == "markdown":
        content = await asyncio.to_thread(_markdown, content)
    return Whole(tab.url, tab.title, content)


def links_in(content: str) -> list[Link]:
    """Each address once, with the first text that any link to it has."""
    texts: dict[str, str] = {}
    for line in content.split("\n"):
        url, _, text = line.partition("\t")
        if url and not texts.get(url):
            texts[url] = text[:500]
    return [Link(url=url, text=text) for url, text in texts.items()]


async def read_part(tab: Tab, element: Element, form: Form) -> Whole:
    reply = await element.document.script.content(form, False, element.id)
    content = await _with_frames(element.document, reply["content"], form)
    return Whole(tab.url, tab.title, await asyncio.to_thread(_markdown, content) if form == "markdown" else content)


async def _with_frames(document: Document, content: str, form: Form) -> str:
    async def read_frame(element: str) -> str:
        with suppress(CdpError, TimeoutError, ValueError):
            async with asyncio.timeout(FRAME_ANSWERS_S):
                if len(document.frame.lineage) < MAX_FRAME_DEPTH and (frame := await document.child(int(element))):
                    inner = frame.document
                    text = await _with_frames(inner, (await inner.script.content(form, False))["content"], form)
                    return html.escape(text) if form == "html" else text
        return ""

    parts = content.split("\0")
    parts[1::2] = await asyncio.gather(*map(read_frame, parts[1::2]))
    if sum(map(len, parts)) > MAX_PAGE_CHARS:
        raise TOO_LARGE(f"This page has over {MAX_PAGE_CHARS:,} characters. Try main_content, or a snapshot's find.")
    return "".join(parts)


def _markdown(prose: str) -> str:
    from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

    options = ConversionOptions(
        bullets="-", compact_tables=True, extract_metadata=False, preprocessing=PreprocessingOptions(enabled=False)
    )
    return (convert(prose, options).content or "").strip()
