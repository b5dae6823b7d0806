"""Takes what the browser downloads, whoever started it, into the session's files."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass

from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.exchange import Exchange
from cellwright_node.page.changes import now
from cellwright_node.page.files import FULL, Files
from cellwright_node.page.tab import Tab
from cellwright_node.page.tabs import Tabs
from cellwright_wire.actions import MAX_FILES, File
from cellwright_wire.background import Background
from cellwright_wire.errors import CellwrightError

_GUID = re.compile(r"[0-9a-f-]{36}")
_FINISH_ON_CLOSE_S = 20


@dataclass
class Download:
    file: File
    started: float
    context_id: str | None
    reported: str | None = None
    """Its status when a step last listed it."""
    awaited: bool = False


class Downloads:
    def __init__(self, browser: CdpSession, context_id: str | None, tabs: Tabs, exchange: Exchange) -> None:
        self.files: Files | None = None
        self.all: dict[str, Download] = {}
        self._browser = browser
        self._context_id = context_id
        self._tabs = tabs
        self._exchange = exchange
        self._contexts = {context_id}
        self._taking: set[asyncio.Task[None]] = set()
        self._background = Background()
        self._stops = [
            browser.on("Browser.downloadWillBegin", self._on_begin),
            browser.on("Browser.downloadProgress", self._on_progress),
        ]
        tabs.on_new_tab(self._on_tab)

    async def direct(self) -> None:
        """Points the browser at our folder. The last client to do so wins, and takes its setting with it."""
        for context_id in list(self._contexts):
            with suppress(CdpError):
                await self._direct(context_id)

    async def give_up_interrupted(self) -> None:
        """After a node's restart: reports the downloads that it cut off, and removes what the browser has of them."""
        assert self.files
        for file in self.files.interrupted:
            self.all[file.id] = Download(file, 0, self._context_id)
            self._announce(file)
        names = await asyncio.to_thread(self._exchange.names, MAX_FILES)
        for name in names:
            if (guid := _GUID.match(name)) and guid[0] not in self.all:
                for context_id in self._contexts:
                    self._cancel(guid[0], context_id)
                with suppress(OSError):
                    (self._exchange.downloads / name).unlink()

    def since(self, moment: float) -> list[Download]:
        return [download for download in self.all.values() if download.started >= moment]

    def take_news(self) -> list[File]:
        news = [d for d in self.all.values() if d.reported != d.file.status or d.reported == "in_progress"]
        for download in news:
            download.reported = download.file.status
        return [download.file.model_copy() for download in news]

    async def finish(self) -> None:
        """Lets files that have arrived whole be stored, as the session ends."""
        if self._taking:
            await asyncio.wait(self._taking, timeout=_FINISH_ON_CLOSE_S)
        for download in self.all.values():
            if download.file.status == "in_progress":
                self._end(download, "The session ended while it was under way.")

    async def close(self) -> None:
        while self._stops:
            self._stops.pop()()
        await self._background.close()

    async def _on_tab(self, tab: Tab) -> None:
        if not self._tabs.is_own(tab) and tab.context_id not in self._contexts:
            self._contexts.add(tab.context_id)
            await self._direct(tab.context_id)

    async def _direct(self, context_id: str | None) -> None:
        path = str(self._exchange.downloads_inside)
        behavior = {"behavior": "allowAndName", "downloadPath": path, "eventsEnabled": True}
        await self._browser.post("Browser.setDownloadBehavior", behavior | _in(context_id))

    def _on_begin(self, event: Params) -> None:
        tab = self._tabs.holding(event["frameId"])
        # In a pooled browser every engine hears of every download.
        if (self._context_id and tab is None) or self.files is None or not _GUID.fullmatch(event["guid"]):
            return
        context_id = tab.context_id if tab and not self._tabs.is_own(tab) else self._context_id
        try:
            file = self.files.begin(self._tabs.redactor.text(event["suggestedFilename"]), "download")
        except CellwrightError:
            self._cancel(event["guid"], context_id)
            return
        self.all[event["guid"]] = Download(file, now(), context_id)
        self._announce(file)
        # A tab that was opened only to fetch a file has nothing to show.
        if tab and tab.opener and tab.url == "about:blank" and event["frameId"] == tab.target_id:
            self._tabs.spawn(self._tabs.shut(tab))

    def _on_progress(self, event: Params) -> None:
        download = self.all.get(event["guid"])
        if download is None or download.file.status != "in_progress" or self.files is None:
            return
        download.file.size = max(0, int(event["receivedBytes"]))
        if self.files.room < max(0, event["totalBytes"] - download.file.size):
            self._cancel(event["guid"], download.context_id)
            self._end(download, FULL)
        elif event["state"] == "canceled":
            self._end(download, "The connection broke, or the session's policy cut it off.")
        elif event["state"] == "completed":
            task = self._background.spawn(self._take(self.files, event["guid"], download))
            self._taking.add(task)
            task.add_done_callback(self._taking.discard)

    async def _take(self, files: Files, guid: str, download: Download) -> None:
        file = download.file
        try:
            file.size = await asyncio.to_thread(self._exchange.take, guid, files.path(file), files.room + file.size)
            if self._tabs.redactor:
                await asyncio.to_thread(self._tabs.redactor.file, files.path(file))
        except OSError as error:
            self._end(download, f"It could not be stored: {error.strerror or error}.")
        else:
            self._end(download)

    def _end(self, download: Download, error: str | None = None) -> None:
        assert self.files
        self.files.end(download.file, error)
        self._announce(download.file)

    def _cancel(self, guid: str, context_id: str | None) -> None:
        self._tabs.spawn(self._browser.post("Browser.cancelDownload", {"guid": guid} | _in(context_id)))

    def _announce(self, file: File) -> None:
        self._tabs.events.emit("download", file.model_dump())
        self._tabs.changes.notify()


def _in(context_id: str | None) -> Params:
    return {"browserContextId": context_id} if context_id else {}
