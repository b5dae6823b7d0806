"""Asks the same of every frame that a page shows."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.frames import Document, RefusalError

T = TypeVar("T")


FRAME_ANSWERS_S = 4
MAX_FRAME_DEPTH = 12


async def in_every_frame(document: Document, ask: Callable[[Document], Awaitable[T]]) -> list[tuple[Document, T]]:
    """Asks a document and each that is visible in it. A frame that does not answer is left out."""

    async def descend(element: int) -> list[tuple[Document, T]]:
        with suppress(CdpError, RefusalError, TimeoutError):
            async with asyncio.timeout(FRAME_ANSWERS_S):
                if child := await document.child(element):
                    return await in_every_frame(child.document, ask)
        return []

    answers = [(document, await ask(document))]
    if document.frame.children and len(document.frame.lineage) < MAX_FRAME_DEPTH:
        for found in await asyncio.gather(*map(descend, await document.script.frames())):
            answers += found
    return answers
