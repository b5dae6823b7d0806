"""What a screenshot adds to the page or takes of it: each ref drawn on its element, and one element's area."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.bridge import SnapshotOptions
from cellwright_node.page.model.frames import Document, Element
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.read.lines import read_lines

_MAX_LABELS = 2000
_SCREEN_CHARS = 30_000
_UNLABELLED = ("main", "banner", "contentinfo", "navigation", "complementary", "region", "form", "table", "grid:")


@asynccontextmanager
async def labelled(tab: Tab, refs: Refs, *, beyond_screen: bool) -> AsyncIterator[None]:
    options = SnapshotOptions(full=False, budget=None if beyond_screen else _SCREEN_CHARS, pieceChars=1000)
    lines = (await read_lines(tab.main.document, options)).lines
    labels: dict[Document, list[tuple[int, str]]] = defaultdict(list)
    for line in [line for line in lines if line.element and not line.head.startswith(_UNLABELLED)][:_MAX_LABELS]:
        labels[line.document].append((line.element, refs.name(line.document, line.element)))
    try:
        for document, named in labels.items():
            await document.script.draw_labels(named, beyond_screen)
            if document.session is not tab.session:  # A picture takes whatever its own process last painted.
                await document.script.next_frame()
                await document.script.next_frame()
        yield
    finally:
        for document in labels:
            with suppress(CdpError):
                await asyncio.shield(document.script.remove_labels())


async def area_of(element: Element) -> tuple[float, float, float, float]:
    """Its x, y, width and height, from the corner of the tab's viewport."""
    corners, document = list(await element.script.corners_of()), element.document
    while owner := document.frame.owner:
        corners, document = [await owner.script.beside_frame(corner) for corner in corners], owner.document
    (left, top), (right, bottom) = corners
    return left, top, right - left, bottom - top
