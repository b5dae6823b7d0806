"""Opens an address, waits for what it holds, and reads it: a scrape, or one page of a crawl."""

import asyncio
from contextlib import suppress

from cellwright_node.actions.running_batch import BatchCaller
from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.downloads import Download
from cellwright_node.page.model.emulation import metrics
from cellwright_node.page.model.frames import keep_bundle
from cellwright_node.page.model.network import Response
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.read.arrival import await_content
from cellwright_node.page.read.fetches import MAX_FILE_BYTES, fetch, too_large
from cellwright_node.page.read.files import kept_body, may_be_readable
from cellwright_node.page.read.scrape import read_file, read_page, unsupported
from cellwright_node.session.services import Services
from cellwright_protocol.visits import Visit
from cellwright_wire.actions import Action, Batch, Navigate
from cellwright_wire.approvals import APPROVAL_REQUIRED
from cellwright_wire.errors import CellwrightError, ErrorCode
from cellwright_wire.reading import READ_TIMEOUT_S, Extracted
from cellwright_wire.results import DOWNLOAD_FAILED, TIMEOUT, Step
from cellwright_wire.scraping import PAGE_UNRESPONSIVE

_PAGES = ("text/html", "application/xhtml+xml")
_LAST_REPLY_S = 105
"""A proxy in front of the plane gives up soon after."""
_ONE_PIXEL = {"x": 0, "y": 0, "width": 1, "height": 1, "scale": 1}
_STUCK = "The page stopped answering while it was being read."


class Visitor:
    def __init__(self, services: Services, visit: Visit) -> None:
        self._services, self._engine, self._visit = services, services.engine, visit
        self._started = now()
        self._by = self._started + visit.timeout_ms / 1000
        self.response: Response | None = None
        self.is_page = True

    async def read(self) -> Extracted:
        tabs = self._engine.tabs
        tab = await tabs.current()

        def dismiss(event: Params) -> None:
            tabs.spawn(tab.session.post("Page.handleJavaScriptDialog", {"accept": event["type"] == "alert"}))

        stop = tab.session.on("Page.javascriptDialogOpening", dismiss)
        try:
            async with asyncio.timeout_at(min(self._by + READ_TIMEOUT_S, self._started + _LAST_REPLY_S)):
                return await self._read(tab)
        except (TimeoutError, CdpError):
            raise PAGE_UNRESPONSIVE(_STUCK) from None
        finally:
            stop()

    async def _read(self, tab: Tab) -> Extracted:
        engine, visit, before = self._engine, self._visit, tab.url
        if not {"screenshot", "pdf"} & {*visit.formats}:
            await self._stop_drawing(tab)
        await keep_bundle(tab.session)
        step = await self._act(tab, Navigate(url=visit.url))
        # A page's first events can be mistaken for the end of the navigation that leaves it.
        arrived = await engine.tabs.changes.until(
            lambda: tab.main.document.born >= self._started or tab.url != before or tab.diverted_at >= self._started,
            self._by if visit.url != before else now(),
        )
        if not arrived and visit.url != before:
            raise TIMEOUT("The site did not answer within timeout_ms.")
        if visit.wait and self._is_shown(tab):
            await self._act(tab, visit.wait)
        settled = self._is_shown(tab) and await self._await_content(tab, step.settled)
        shown = self._is_shown(tab)
        is_error_page = shown and (tab.status or 0) >= 400
        if self.response and not is_error_page and (self.response.content_type not in _PAGES or not shown):
            only_pictured = shown and visit.formats and set(visit.formats) <= {"screenshot", "pdf"}
            if not only_pictured or "pdf" in self.response.content_type:
                self.is_page = False
                return await read_file(engine.tabs, self.response, await self._file(tab, self.response), visit)
        await engine.tabs.changes.until(lambda: not tab.dialog, now() + 1)
        try:
            page = await engine.read(lambda tab: read_page(tab, engine.pictures, visit), tab.id)
        except CellwrightError as error:
            raise PAGE_UNRESPONSIVE(_STUCK) if TIMEOUT.matches(error) else error from None
        page.settled, page.content_type = settled, self.response.content_type if self.response else page.content_type
        return page

    async def _stop_drawing(self, tab: Tab) -> None:
        """The page keeps its size, its layout and its animation frames, but only one pixel of it is drawn."""
        method, size = metrics(self._engine.tabs.emulation.viewport)
        await tab.session.post(method, size | {"viewport": _ONE_PIXEL})

    def _is_shown(self, tab: Tab) -> bool:
        """Whether the tab has a page of this visit. One that goes on to start a download is still that page."""
        response = self._engine.network.documents.get(tab)
        is_shown = tab.main.document.born >= self._started or tab.diverted_at < self._started
        if response and response.at >= self._started and (not is_shown or response.url == tab.url.partition("#")[0]):
            self.response = response
        return is_shown

    async def _await_content(self, tab: Tab, settled: bool) -> bool:
        """A page that has said what to wait for is not waited for any longer than its own work takes."""
        engine = self._engine
        by = min(self._by, now() + 2) if self._visit.wait else self._by
        with suppress(TimeoutError):
            async with asyncio.timeout_at(by + 1):
                return await await_content(engine.tabs, engine.network, tab, self._started, by, settled=settled)
        return False

    async def _act(self, tab: Tab, action: Action) -> Step:
        batch = Batch(actions=[action], snapshot="none", tab=tab.id, timeout_ms=max(1, int((self._by - now()) * 1000)))
        reply = await self._services.batches.run(batch, None, BatchCaller("", reviewed=self._visit.signed_in))
        assert isinstance(reply, bytes)
        step = Step.model_validate_json(reply)
        if step.approval:
            raise APPROVAL_REQUIRED("With a profile, this page needs approval, so use a session.")
        if (failure := step.failure) and failure.code == "dialog_open":
            await self._engine.tabs.changes.until(lambda: not tab.dialog, self._by)
            return await self._act(tab, action)
        if failure:
            raise ErrorCode(failure.code, 403 if failure.code == "blocked" else 422)(failure.message)
        return step

    async def _file(self, tab: Tab, response: Response) -> bytes:
        downloads, changes = self._engine.downloads, self._engine.tabs.changes
        if tab.main.document.born >= self._started:
            if not may_be_readable(response.content_type):
                raise unsupported(response)
            kept = None if "pdf" in response.content_type else await kept_body(response)
            return kept or (await fetch(self._engine.tabs, response.url)).data
        if not await changes.until(lambda: downloads.since(self._started), self._by):
            raise unsupported(response)
        download = downloads.since(self._started)[-1]
        try:
            if not may_be_readable(response.content_type):
                raise unsupported(response)
            return await self._downloaded(download, response)
        finally:
            if download.file.status != "failed":  # Or it would be stored when the session closes.
                self._engine.files.end(download.file, "A scrape has read it.")

    async def _downloaded(self, download: Download, response: Response) -> bytes:
        file = download.file
        while file.status == "in_progress" and file.size <= MAX_FILE_BYTES:
            if now() >= self._by:
                raise TIMEOUT(f"{response.url} did not arrive whole within timeout_ms.")
            await self._engine.tabs.changes.until(lambda: file.status != "in_progress", now() + 0.2)
        if file.size > MAX_FILE_BYTES:
            raise too_large(response.url)
        if file.error:
            raise DOWNLOAD_FAILED(f"{response.url} did not arrive. {file.error}")
        return await asyncio.to_thread(self._engine.files.path(file).read_bytes)
