"""No picture is taken of a document until it has been told what to hide. `injected/model/masks.ts` does the hiding."""

import asyncio
from contextlib import suppress

from cellwright_node.page.model.frames import Document, DocumentGoneError
from cellwright_node.page.model.tab import Tab

Masks = dict[Document, str]


def masks_needed(tab: Tab) -> Masks:
    """The documents that may know a secret, each with the pattern that it must hide."""
    if not tab.redactor:
        return {}
    return {frame.document: pattern for frame in tab.frames.values() if (pattern := frame.document.secrets)}


async def apply_masks(tab: Tab) -> Masks:
    async def sweep(document: Document) -> None:
        with suppress(DocumentGoneError):
            await document.script.sweep()
            if document.session is not tab.session:  # A picture takes whatever its own process last painted.
                await document.script.next_frame()
                await document.script.next_frame()

    if masks := masks_needed(tab):
        await asyncio.gather(*map(sweep, masks))
    return masks
