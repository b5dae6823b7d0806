"""A view that is asked for right behind the wait for settling, which saves a small step one round trip."""

import asyncio
from contextlib import suppress

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.bridge import SnapshotLines, SnapshotOptions
from cellwright_node.page.model.frames import Document


class EarlyView:
    """It is good only if nothing else is waited for after that document has settled, so any other wait drops it."""

    def __init__(self, options: SnapshotOptions) -> None:
        self._options = options
        self._asked: tuple[Document, asyncio.Task[SnapshotLines | None]] | None = None

    def ask(self, document: Document) -> None:
        """It is sent once the caller yields, so after the caller's own `settle`."""
        self._asked = (document, asyncio.create_task(self._read(document)))

    def drop(self) -> None:
        if self._asked:
            self._asked[1].cancel()
        self._asked = None

    async def take(self, document: Document) -> SnapshotLines | None:
        asked, self._asked = self._asked, None
        return await asked[1] if asked and asked[0] is document else None

    async def _read(self, document: Document) -> SnapshotLines | None:
        with suppress(CdpError):
            return await document.script.snapshot_once_settled(self._options)
        return None
