"""No picture is taken of a document until it has been told what to hide. `injected/veil.ts` does the hiding."""

import asyncio
from contextlib import suppress

from cellwright_node.page.frames import Document, DocumentGoneError
from cellwright_node.page.tab import Tab

Cover = dict[Document, str]


def cover_needed(tab: Tab) -> Cover:
    """The documents that may know a secret, each with the pattern that it must hide."""
    if not tab.redactor:
        return {}
    return {frame.document: pattern for frame in tab.frames.values() if (pattern := frame.document.secrets)}


async def draw_veil(tab: Tab) -> Cover:
    async def sweep(document: Document) -> None:
        with suppress(DocumentGoneError):
            await document.call("sweep")
            if document.session is not tab.session:  # A picture takes whatever its own process last painted.
                await document.call("nextFrame")
                await document.call("nextFrame")

    if cover := cover_needed(tab):
        await asyncio.gather(*map(sweep, cover))
    return cover
