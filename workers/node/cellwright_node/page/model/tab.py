"""One tab: its frames, where each is in a navigation, and what keeps it from answering."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from cellwright_node.cdp.connection import CdpSession, Params
from cellwright_node.events.stream import Events
from cellwright_node.page.model.changes import Changes, now
from cellwright_node.page.model.frames import MAX_KEPT_CHARS, Frame
from cellwright_wire.errors import CellwrightError
from cellwright_wire.results import DIALOG_OPEN, TAB_CLOSED, TAB_CRASHED, Dialog

MAX_TITLE_CHARS = 500
_MAX_DIALOG_CHARS = 2000


class Tab:
    def __init__(self, tab_id: str, session: CdpSession, info: Params, changes: Changes, events: Events) -> None:
        self.id = tab_id
        self.session = session
        self.target_id: str = info["targetId"]
        self.context_id: str | None = info.get("browserContextId")
        self.redactor = events.redactor
        self.title = info["title"]
        self.main = Frame(self.target_id, None, session, self.redactor)
        self.main.url = info["url"]
        self.frames = self.main.siblings
        self.opener: Tab | None = None
        self.ready = False
        """Whether it has been set up and resumed."""
        self.closed = False
        self.dismissed = False
        """Whether it was we who closed it."""
        self.crashed = False
        self.hung = False
        """Whether it failed to answer the last time that it was read."""
        self.dialog: Dialog | None = None
        self.leaving = False
        """Whether the caller has asked to leave the page, which answers a `beforeunload` prompt."""
        self.status: int | None = None
        self.posts: deque[tuple[str, str]] = deque(maxlen=8)
        """The loader and the URL of its last navigations that were answered without being a GET."""
        self.failure: tuple[float, CellwrightError] | None = None
        """When the main frame last failed to load, and why."""
        self.popup: tuple[float, str] | None = None
        """When the page asked for a window that has not appeared yet, and its URL."""
        self.popup_by_user = True
        self.diverted_at = 0.0
        """When a navigation last got an answer that it did not show, as happens when a download begins."""
        self._changes = changes
        self._events = events
        self._alarms: set[asyncio.Timeout] = set()
        self._interruption: CellwrightError | None = None
        session.on("Page.javascriptDialogOpening", self._on_dialog)
        session.on("Page.javascriptDialogClosed", self._on_dialog_closed)
        session.on("Inspector.targetCrashed", self._on_crash)

    @property
    def title(self) -> str:
        """Redacted as it is read, since a restarted node sees its pages before it is told what to hide."""
        return self.redactor.text(self._title)[:MAX_TITLE_CHARS]

    @title.setter
    def title(self, title: str) -> None:
        self._title = title[:MAX_KEPT_CHARS]

    @property
    def url(self) -> str:
        return self.main.url or "about:blank"

    @property
    def shows_post(self) -> bool:
        """False once the page has given itself another address, which is then one that it can be opened by."""
        return (self.main.loaded_by, self.main.unredacted_url.partition("#")[0]) in self.posts

    @property
    def obstacle(self) -> CellwrightError | None:
        if self.closed:
            return TAB_CLOSED(f"Tab {self.id} has been closed.")
        if self.crashed:
            return TAB_CRASHED(f"Tab {self.id} has crashed, perhaps for lack of memory. Reload it, or navigate.")
        if self.dialog:
            shown = f"{self.dialog.type} dialog {self.dialog.message[:200]!r}"
            return DIALOG_OPEN(f"The page is waiting on its {shown}. Answer it with the dialog action.")
        return None

    @asynccontextmanager
    async def unobstructed(self) -> AsyncIterator[None]:
        """Raises as soon as a dialog, a crash or a close means that the page will not answer."""
        if obstacle := self.obstacle:
            raise obstacle
        alarm = asyncio.timeout(None)
        try:
            async with alarm:
                self._alarms.add(alarm)
                try:
                    yield
                finally:
                    self._alarms.discard(alarm)
        except Exception as error:
            if self._interruption and (alarm.expired() or self.closed or self.crashed):
                raise self._interruption from error
            raise

    def follow(self, session: CdpSession) -> None:
        """Tracks the frames of one process: the tab's own, or that of a cross-site frame in it."""
        for event, listener in {
            "Page.frameAttached": self._on_frame_attached,
            "Page.frameDetached": self._on_frame_detached,
            "Page.frameRequestedNavigation": self._on_asked,
            "Page.frameStartedNavigating": self._on_started,
            "Page.frameNavigated": self._on_committed,
            "Page.navigatedWithinDocument": self._on_moved_within,
            "Page.frameStoppedLoading": self._on_stopped,
            "Page.windowOpen": self._on_window_open,
        }.items():
            session.on(event, partial(listener, session))
            session.on(event, lambda _: self._changes.notify())

    def add_remote_frame(self, session: CdpSession, info: Params) -> None:
        if frame := self.frames.get(info["targetId"]):
            frame.renew(session)
        else:
            Frame(info["targetId"], self.frames.get(info.get("parentFrameId", ""), self.main), session, self.redactor)

    def add_tree(self, session: CdpSession, tree: Params) -> None:
        """The frames that were there before we listened."""
        described = tree["frame"]
        self._on_frame_attached(session, {"frameId": described["id"], "parentFrameId": described.get("parentId")})
        if frame := self.frames.get(described["id"]):
            # This reply may be handled after the event of a later navigation.
            if described["url"] not in ("", ":") and not (frame.loaded_by and described["url"] == "about:blank"):
                _describe(frame, described)
            for child in tree.get("childFrames", ()):
                self.add_tree(session, child)

    def end_navigation(self, loader: str) -> None:
        for frame in self.frames.values():
            if frame.loader == loader:
                frame.loader = None
        self._changes.notify()

    def mark_closed(self) -> None:
        self.closed = True
        self.main.remove()
        self._interrupt()

    def _interrupt(self) -> None:
        self._interruption = self.obstacle
        for alarm in self._alarms:
            if not alarm.expired():
                alarm.reschedule(0)
        self._changes.notify()

    def _on_frame_attached(self, session: CdpSession, event: Params) -> None:
        if event["frameId"] not in self.frames and (parent := self.frames.get(event["parentFrameId"])):
            Frame(event["frameId"], parent, session, self.redactor)

    def _on_frame_detached(self, _: CdpSession, event: Params) -> None:
        # A swap is a move to another process.
        if event.get("reason") != "swap" and (frame := self.frames.get(event["frameId"])) and frame.parent:
            frame.remove()

    def _on_asked(self, _: CdpSession, event: Params) -> None:
        if not event["url"].startswith(("http", "blob:", "about:")):
            return
        if event["disposition"] in ("newTab", "newWindow"):
            self.popup, self.popup_by_user = (now(), event["url"]), True
        elif event["disposition"] == "currentTab" and (frame := self.frames.get(event["frameId"])):
            frame.asked_at = frame.started_at = now()

    def _on_started(self, _: CdpSession, event: Params) -> None:
        if (frame := self.frames.get(event["frameId"])) and "samedocument" not in event["navigationType"].lower():
            frame.asked_at, frame.loader, frame.started_at = None, event["loaderId"], now()

    def _on_committed(self, session: CdpSession, event: Params) -> None:
        described = event["frame"]
        if frame := self.frames.get(described["id"]):
            frame.renew(session)
            frame.asked_at = None
            if frame.loader == described["loaderId"] or frame.parent:
                frame.loader = None
            _describe(frame, described)
            if frame is self.main:
                self.crashed = self.hung = False
                self.title = ""
                if not described["url"].startswith("http"):
                    self.status = None
                self._announce_url()

    def _on_moved_within(self, _: CdpSession, event: Params) -> None:
        if frame := self.frames.get(event["frameId"]):
            before = frame.url
            frame.url, frame.asked_at = event["url"], None
            if frame is self.main and frame.url != before:
                self._announce_url()

    def _on_stopped(self, _: CdpSession, event: Params) -> None:
        if frame := self.frames.get(event["frameId"]):
            frame.loader = None

    def _on_window_open(self, _: CdpSession, event: Params) -> None:
        self.popup, self.popup_by_user = (now(), event["url"]), event["userGesture"]

    def _on_dialog(self, event: Params) -> None:
        if event["type"] == "beforeunload" and self.leaving:
            return
        message, default = self.redactor.json([event["message"], event.get("defaultPrompt", "")])
        self.dialog = Dialog(
            type=event["type"], message=message[:_MAX_DIALOG_CHARS], default_text=default[:_MAX_DIALOG_CHARS]
        )
        self._events.emit("dialog", {"tab": self.id, **self.dialog.model_dump()})
        self._interrupt()

    def _on_dialog_closed(self, event: Params) -> None:
        if self.dialog and self.dialog.type == "beforeunload" and not event["result"]:
            self.main.asked_at = self.main.loader = None
        self.dialog = None
        self._changes.notify()

    def _on_crash(self, _: Params) -> None:
        self.crashed, self.dialog = True, None
        self.main.renew(self.session)
        self._events.emit("tab", {"tab": self.id, "change": "crashed", "url": self.url})
        self._interrupt()

    def _announce_url(self) -> None:
        self._events.emit("navigation", {"tab": self.id, "url": self.url, "status": self.status})


def _describe(frame: Frame, described: Params) -> None:
    frame.url = described.get("unreachableUrl") or described["url"] + described.get("urlFragment", "")
    frame.loaded_by = described["loaderId"]
    frame.origin, frame.name = described.get("securityOrigin", ""), frame.redactor.text(described.get("name", ""))[:200]
