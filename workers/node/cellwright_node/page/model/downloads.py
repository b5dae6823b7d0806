"""Takes what the browser downloads, whoever started it, into the session's files."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile

from cellwright_node.browsers.egress.rules import EgressRules
from cellwright_node.browsers.runtimes.exchange import Exchange
from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.files import FULL, Files, safe_name
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_plumbing.background import Background
from cellwright_plumbing.disk import needing_room
from cellwright_wire.actions import MAX_FILES
from cellwright_wire.errors import CellwrightError
from cellwright_wire.ids import new_id
from cellwright_wire.results import File

_GUID = re.compile(r"[0-9a-f-]{36}")
_FINISH_ON_CLOSE_S = 20
_REFUSED = "refused"


@dataclass
class Download:
    file: File
    started: float
    context_id: str | None
    egress_before: int = 0
    """The session's traffic as it began."""
    reported: str | None = None
    """Its status when a step last listed it."""
    awaited: bool = False


class Downloads:
    def __init__(self, browser: CdpSession, context_id: str | None, tabs: Tabs, exchange: Exchange) -> None:
        self.files: Files | None = None
        self.egress: EgressRules | None = None
        self.all: dict[str, Download] = {}
        """Oldest first."""
        self._news: list[Download] = []
        """Those that no step has yet listed as ended."""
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

    def assign(self, files: Files, egress: EgressRules) -> None:
        """Until a session has these pages, nothing that they download is kept."""
        self.files, self.egress = files, egress

    async def direct(self) -> None:
        """Points the browser at our folder. The last client to do so wins, and takes its setting with it."""
        for context_id in list(self._contexts):
            with suppress(CdpError):
                await self._direct(context_id)

    async def give_up_interrupted(self) -> None:
        """After a node's restart: reports the downloads that it cut off, and removes what the browser has of them."""
        assert self.files
        interrupted = {file.id: Download(file, 0, self._context_id) for file in self.files.interrupted}
        self.all = interrupted | self.all
        self._news += interrupted.values()
        for file in self.files.interrupted:
            self._announce(file)
        names = await asyncio.to_thread(self._exchange.names, MAX_FILES)
        for name in names:
            if (guid := _GUID.match(name)) and guid[0] not in self.all:
                for context_id in self._contexts:
                    self._cancel(guid[0], context_id)
                with suppress(OSError):
                    (self._exchange.downloads / name).unlink()

    def since(self, moment: float) -> list[Download]:
        """Newest first."""
        return list(takewhile(lambda download: download.started >= moment, reversed(self.all.values())))

    def take_news(self) -> list[File]:
        news, self._news = self._news, [download for download in self._news if download.file.status == "in_progress"]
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
        # In a pooled browser every context hears of every download.
        if (self._context_id and tab is None) or self.files is None or not _GUID.fullmatch(event["guid"]):
            return
        context_id = tab.context_id if tab and not self._tabs.is_own(tab) else self._context_id
        name = self._tabs.redactor.text(event["suggestedFilename"])
        try:
            file = self.files.begin(name, "download")
        except CellwrightError as error:
            self._cancel(event["guid"], context_id)
            self._note_refusal(name, error.detail)
            return
        download = self.all[event["guid"]] = Download(file, now(), context_id, self._egress_bytes)
        self._news.append(download)
        self._announce(file)
        # A tab that was opened only to fetch a file has nothing to show.
        if tab and tab.opener and tab.url == "about:blank" and event["frameId"] == tab.target_id:
            self._tabs.spawn(self._tabs.shut(tab))

    def _note_refusal(self, name: str, why: str) -> None:
        """It is not among the session's files, but the next step and a `wait` hear of the latest one."""
        file = File(id=new_id("file"), name=safe_name(name), size=0, status="failed", kind="download", error=why)
        earlier = self.all.pop(_REFUSED, None)
        self.all[_REFUSED] = Download(file, now(), self._context_id)
        self._news = [*(download for download in self._news if download is not earlier), self.all[_REFUSED]]
        self._announce(file)

    def _on_progress(self, event: Params) -> None:
        download = self.all.get(event["guid"])
        if download is None or download.file.status != "in_progress" or self.files is None:
            return
        download.file.size = max(download.file.size, int(event["receivedBytes"]))
        if self.files.room < max(0, event["totalBytes"] - download.file.size):
            self._cancel(event["guid"], download.context_id)
            self._end(download, FULL)
        elif event["state"] == "canceled":
            self._end(download, self._why_cancelled(self.files, download, int(event["totalBytes"])))
        elif event["state"] == "completed":
            task = self._background.spawn(self._take(self.files, event["guid"], download))
            self._taking.add(task)
            task.add_done_callback(self._taking.discard)

    def _why_cancelled(self, files: Files, download: Download, total_bytes: int) -> str:
        """The browser does not say, and has already deleted what it had, so the disk may have that much room again."""
        needed = total_bytes or max(download.file.size, self._egress_bytes - download.egress_before)
        if files.disk_could_hold(needed):
            return "The connection broke, or the session's policy cut it off."
        return "The node's disk is full, so it was not stored."

    @property
    def _egress_bytes(self) -> int:
        return self.egress.used_bytes if self.egress else 0

    async def _take(self, files: Files, guid: str, download: Download) -> None:
        file = download.file
        try:
            with needing_room("it was not stored"):
                path = files.new_path(file)
                file.size = await asyncio.to_thread(self._exchange.take, guid, path, files.room + file.size)
                if self._tabs.redactor:
                    await asyncio.to_thread(self._tabs.redactor.file, path)
        except CellwrightError as error:
            self._end(download, error.detail)
        except OSError as error:
            self._end(download, f"It could not be stored: {error.strerror or error}.")
        else:
            self._end(download)

    def _end(self, download: Download, error: str | None = None) -> None:
        assert self.files
        if download.file.status == "in_progress":
            self.files.end(download.file, error)
            self._announce(download.file)

    def _cancel(self, guid: str, context_id: str | None) -> None:
        self._tabs.spawn(self._browser.post("Browser.cancelDownload", {"guid": guid} | _in(context_id)))

    def _announce(self, file: File) -> None:
        self._tabs.events.emit("download", file.model_dump())
        self._tabs.changes.notify()


def _in(context_id: str | None) -> Params:
    return {"browserContextId": context_id} if context_id else {}
