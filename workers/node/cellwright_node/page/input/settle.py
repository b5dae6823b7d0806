"""Waits for the work that an action caused, and for nothing else. `injected/hooks/causes.ts` is the page's half."""

import asyncio
from contextlib import suppress
from itertools import groupby

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.input.interaction import Interaction
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.frames import Document, Frame, RefusalError
from cellwright_node.page.model.tab import Tab
from cellwright_wire.errors import CellwrightError
from cellwright_wire.results import COVERED, TAB_CRASHED

CAP_S = 2
_PARSE_S = 10
_BEGINS_WITHIN_S = 1
"""A navigation or a window that the page has asked for, and that has not begun by then, was refused."""
_ANSWER_S = 0.5
_AT_ONCE_S = 0.002
_MAX_PAGES = 10


async def settle(interaction: Interaction) -> None:
    """Sets `interaction.settled`. Raises if the action turns out to have led nowhere."""
    if interaction.settled is not None:
        return
    interaction.settled = False
    settler, tabs = _Settler(interaction), interaction.page.tabs
    with suppress(TimeoutError):
        async with asyncio.timeout_at(interaction.deadline):
            interaction.settled = await settler.run()
    if interaction.early_view and not (interaction.settled and settler.ended_at_first_answer):
        interaction.early_view.drop()
    if settler.missed:
        raise settler.missed
    for failure in (interaction.tab.failure, tabs.active and tabs.active.failure, tabs.refusal):
        if failure and failure[0] >= interaction.started:
            raise failure[1]
    if interaction.tab.crashed:
        raise TAB_CRASHED(f"Tab {interaction.tab.id} crashed, perhaps for lack of memory. Reload it, or navigate.")


class _Settler:
    def __init__(self, interaction: Interaction) -> None:
        self.missed: CellwrightError | None = None
        self._interaction = interaction
        self._changes = interaction.page.tabs.changes
        self._cap = now() + CAP_S
        self._pages = 0
        self._expects_download = False
        self._questions = 0
        self._answered_at = 0.0

    @property
    def ended_at_first_answer(self) -> bool:
        return self._questions == 1 and now() - self._answered_at < _AT_ONCE_S

    async def run(self) -> bool:
        tabs, tab = self._interaction.page.tabs, self._interaction.tab
        while True:
            settled = True
            # A dialog, a crash or a close leaves nothing more to wait for in that tab.
            with suppress(CellwrightError):
                async with tab.unobstructed():
                    settled = await self._tab(tab)
            if tabs.active in (tab, None):
                return await self._downloads(tab) and settled
            tab = await tabs.current()

    async def _tab(self, tab: Tab) -> bool:
        since, tabs, network = self._interaction.started, self._interaction.page.tabs, self._interaction.page.network
        rounds = 0
        while True:
            if not await self._arrival(tab):
                return False
            frames = [
                f for f in tab.frames.values() if f.started_at >= since or f.document in self._interaction.touched
            ]
            documents = {tab.main.document, *(frame.document for frame in frames if not frame.loader)}
            quiet = True
            # Innermost first, so that a message from a frame has reached its parent before that is asked.
            for _, level in groupby(sorted(documents, key=_depth, reverse=True), _depth):
                quiet &= all(await asyncio.gather(*map(self._document, level)))
            if tab.popup and not await self._changes.until(lambda: not tab.popup, tab.popup[0] + _BEGINS_WITHIN_S):
                tab.popup = None
            if tabs.active is not tab:
                return quiet
            if _is_navigating(tab.main) or tab.main.document not in documents:
                continue
            # Code that arrives may ask for more, but a page that fetches scripts for ever must not hold us.
            until = now() if rounds < 5 else since

            def busy(until: float = until) -> bool:
                loading = any(f.loader and f.started_at >= since for f in tab.frames.values() if f.parent)
                return loading or network.loads_code(tab, since, until)

            fresh = any(f.started_at >= since and f.document not in documents for f in tab.frames.values())
            if not quiet or not (fresh or busy() or any(_is_navigating(frame) for frame in frames)):
                return quiet
            for frame in frames:
                await self._beginning(frame)
            if not await self._changes.until(lambda: not busy() or tab.main.loader, self._cap) or now() > self._cap:
                return False
            rounds += 1

    async def _arrival(self, tab: Tab) -> bool:
        """Waits until the tab has a page that can be used. A slow site gets the whole deadline to answer."""
        while _is_navigating(tab.main) or not tab.main.document.parsed:
            await self._beginning(tab.main)
            await self._changes.until(lambda: not tab.main.loader)
            document = tab.main.document
            if document.parsed:
                return True
            self._pages += 1
            if self._pages > _MAX_PAGES:
                return False
            try:
                async with asyncio.timeout(_PARSE_S):
                    await document.script.parsed()
            except TimeoutError:
                document.parsed = True  # Later actions make do with what there is.
                return False
            except CdpError:
                continue
            document.parsed, self._cap = True, now() + CAP_S
        return True

    async def _beginning(self, frame: Frame) -> None:
        if frame.asked_at and not await self._changes.until(
            lambda: not frame.asked_at, frame.asked_at + _BEGINS_WITHIN_S
        ):
            frame.asked_at = None

    async def _document(self, document: Document) -> bool:
        try:
            async with asyncio.timeout_at(max(self._cap, now()) + _ANSWER_S):
                is_new = document.born >= self._interaction.started
                if is_new and document.frame.parent:
                    await document.script.parsed()
                settled = await self._quiet(document)
                while settled and is_new and not document.frame.parent and await document.script.is_shell():
                    if now() >= self._cap:
                        return False
                    await document.script.changed(min(100, (self._cap - now()) * 1000))
                    settled = await self._quiet(document)
                return settled
        except TimeoutError:
            return False
        except CdpError:
            return True

    async def _quiet(self, document: Document) -> bool:
        interaction = self._interaction
        self._questions += 1
        is_alone = self._questions == 1 and len(interaction.tab.frames) == 1
        if interaction.early_view and is_alone and document.born < interaction.started:
            interaction.early_view.ask(document)
        reply = await document.script.settle(max(self._cap - now(), 0.05) * 1000)
        self._answered_at = now()
        document.signs = reply["signs"]
        if document is interaction.tab.main.document:
            interaction.tab.hung = False
            interaction.tab.title = reply["title"]
        if missed := reply.get("missed"):
            refusal = RefusalError(document, COVERED.name, f"was not clicked: once the mouse was over it, it {missed}")
            self.missed = interaction.page.refs.explain(refusal, interaction.subject)
        if (copied := reply.get("copied")) and document in interaction.touched:
            interaction.page.clipboard.keep(copied, document.origin)
        self._expects_download |= reply["downloads"] and document in interaction.touched
        return bool(reply["settled"])

    async def _downloads(self, tab: Tab) -> bool:
        """A small file is complete in the same reply. A large one is listed as under way."""
        downloads, since = self._interaction.page.downloads, self._interaction.started
        if self._expects_download:
            await self._changes.until(lambda: downloads.since(since), self._cap)
        elif tab.diverted_at >= since:
            await self._changes.until(lambda: downloads.since(since), tab.diverted_at + _BEGINS_WITHIN_S)
        if not downloads.since(since):
            return True
        return await self._changes.until(
            lambda: all(download.file.status != "in_progress" for download in downloads.since(since)), now() + CAP_S
        )


def _depth(document: Document) -> int:
    return len(document.frame.lineage)


def _is_navigating(frame: Frame) -> bool:
    return bool(frame.asked_at or frame.loader)
