"""What a browser would draw outside the page, and so in no frame: file choosers, sign-in prompts and pickers."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from pydantic import ValidationError

from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.page.model.challenges import Challenges
from cellwright_node.page.model.files import Files
from cellwright_node.page.model.frames import Document, bundle
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_wire.errors import CONFLICT, FORBIDDEN
from cellwright_wire.live import FileChooser, PageFocus, SignInInput
from cellwright_wire.results import TIMEOUT, Challenge

_SIGN_IN_S = 15
_WORLD = "cellwright-live"
_BINDING = "cellwrightFocus"
_INTERCEPT = "Page.setInterceptFileChooserDialog"


@dataclass
class _Chooser:
    session: CdpSession
    page: Document
    node: int
    multiple: bool
    file_ids: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Report:
    session: CdpSession
    context: int
    page: Document
    focus: PageFocus


class PagePrompts:
    def __init__(self, tabs: Tabs, files: Files, challenges: Challenges) -> None:
        self._challenges = challenges
        self._tabs = tabs
        self._files = files
        self._installed = self._wanted = False
        self._chooser: _Chooser | None = None
        self._report: _Report | None = None

    @property
    def file_chooser(self) -> FileChooser | None:
        chooser = self._chooser
        return FileChooser(multiple=chooser.multiple) if chooser and self._is_shown(chooser.page) else None

    @property
    def focus(self) -> PageFocus | None:
        return self._report.focus if self._report and self._is_shown(self._report.page) else None

    @property
    def challenge(self) -> Challenge | None:
        return self._challenges.of(self._tabs.active) if self._tabs.active else None

    async def start(self) -> None:
        """Safe to repeat. It covers every frame, now and later."""
        if self._wanted:
            return
        self._wanted, first, self._installed = True, not self._installed, True
        if first:
            self._tabs.on_target(self._install)
        for session, (_, tab) in list(self._tabs.sessions.items()):
            await (self._install(session, tab) if first else self._intercept(session))

    def stop(self) -> None:
        self._wanted, self._chooser, self._report = False, None, None
        for session in list(self._tabs.sessions):
            self._tabs.spawn(self._intercept(session))

    def require_chooser(self) -> list[str]:
        """The ids of the files that it will be answered with, for the caller to add to."""
        if self._chooser is None or self.file_chooser is None:
            raise CONFLICT("The page is not asking for a file. Press its button again.")
        return self._chooser.file_ids

    async def answer_chooser(self, *, accept: bool) -> None:
        file_ids = self.require_chooser() if accept else []
        chooser, self._chooser = self._chooser, None
        if chooser and file_ids:
            paths = [await self._files.offer(each) for each in (file_ids if chooser.multiple else file_ids[-1:])]
            await chooser.session.post("DOM.setFileInputFiles", {"files": paths, "backendNodeId": chooser.node})

    async def sign_in(self, tab: Tab, login: SignInInput) -> None:
        challenge, page = self._challenges.of(tab), tab.main.document
        if challenge is None or challenge.origin != login.origin:
            raise CONFLICT("The page no longer asks for that sign-in.")
        try:
            async with (
                asyncio.timeout(_SIGN_IN_S),
                self._challenges.answering(tab, challenge, login.username, login.password),
            ):
                # Not a reload, which would send a form again.
                await tab.session.send("Page.navigate", {"url": tab.main.unredacted_url.partition("#")[0]})
                await self._tabs.changes.until(lambda: not page.alive or not tab.main.loader)
        except TimeoutError:
            raise TIMEOUT(f"{challenge.origin} did not answer. Try again.") from None
        if (again := self._challenges.of(tab)) and again.origin == challenge.origin:
            raise FORBIDDEN("The site refused that name and password.")

    async def pick(self, value: str) -> None:
        if not (report := self._report) or not self.focus or not self.focus.field:
            raise CONFLICT("That field no longer has the focus. Press it again.")
        call = {"expression": f"cellwrightPick({json.dumps(value)})", "contextId": report.context}
        await report.session.post("Runtime.evaluate", call)

    def _is_shown(self, page: Document) -> bool:
        return self._tabs.active is not None and self._tabs.active.main.document is page

    def _has_frames(self, session: CdpSession) -> bool:
        return self._tabs.sessions.get(session, ({},))[0].get("type") in ("page", "iframe")

    async def _install(self, session: CdpSession, tab: Tab | None) -> None:
        if tab and self._has_frames(session):
            session.on("Page.fileChooserOpened", partial(self._on_chooser, session, tab))
            session.on("Runtime.bindingCalled", partial(self._on_report, session, tab))
            with suppress(CdpError):
                await session.post("Runtime.addBinding", {"name": _BINDING, "executionContextName": _WORLD})
                for name in ("pickers", "focus-reports"):
                    source = {"source": bundle(name), "worldName": _WORLD, "runImmediately": True}
                    await session.post("Page.addScriptToEvaluateOnNewDocument", source)
            await self._intercept(session)

    async def _intercept(self, session: CdpSession) -> None:
        if self._has_frames(session):
            with suppress(CdpError):
                await session.post(_INTERCEPT, {"enabled": self._wanted})

    def _on_chooser(self, session: CdpSession, tab: Tab, event: Params) -> None:
        if self._wanted and "backendNodeId" in event:
            multiple = event["mode"] == "selectMultiple"
            self._chooser = _Chooser(session, tab.main.document, event["backendNodeId"], multiple)

    def _on_report(self, session: CdpSession, tab: Tab, event: Params) -> None:
        if self._wanted and event["name"] == _BINDING and tab is self._tabs.active:
            with suppress(ValidationError):
                focus = PageFocus.model_validate_json(event["payload"])
                if self._tabs.redactor:  # A part of a secret could be selected, which no redactor would know.
                    focus.selection, focus.copied = "", False
                self._report = _Report(session, event["executionContextId"], tab.main.document, focus)
