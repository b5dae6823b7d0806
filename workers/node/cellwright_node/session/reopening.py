"""Opens a woken session's tabs again, and says what did not come back. It never sends a form."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import partial

from cellwright_node.actions.handlers.navigation import load
from cellwright_node.capture.state.views import as_argument, frames_of, view_script
from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.page.input.interaction import Interaction, PageParts
from cellwright_node.page.input.settle import settle
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.tab import Tab
from cellwright_node.session.journal import Journal
from cellwright_node.session.services import Services
from cellwright_protocol.states import MARK, BrowserState, FrameView, TabState
from cellwright_wire.errors import CellwrightError

_DEADLINE_S = 20
_LATE_FIELDS_S = 1.5
"""How long a page that has settled may take to show a field, or to grow long enough to be scrolled."""
_SENDERS = ("Document", "XHR", "Fetch", "Ping")
_MAX_LABELS = 10


async def resume_after_sleep(services: Services, journal: Journal, state: BrowserState | None) -> None:
    """The browser has the state's cookies and storage, and one blank tab."""
    services.holds.end("The session has slept since.", tell=False)
    services.live.controls.end("disconnected")
    files = services.engine.files
    for upload in (file for file in files.all.values() if file.kind == "upload"):
        files.offer_by_name(upload.id)
    lost = await _reopen_tabs(services.engine.parts, state) if state else []
    if state is None or journal.state_is_behind.get():
        lost.append("Its last state could not be saved, so its cookies, storage and tabs may be from earlier.")
    # What loading the pages caused is not the doing of the next action.
    services.engine.console.take_error_count()
    services.engine.network.take_error_count()
    services.engine.is_unseen = True
    journal.wake_news.set(list(dict.fromkeys([*(journal.wake_news.get() or ()), *lost])))


async def _reopen_tabs(page: PageParts, state: BrowserState) -> list[str]:
    """Returns what is lost, in sentences."""
    tabs, opened = page.tabs, list[tuple[TabState, Tab]]()
    lost = [] if state.whole else ["Some of the sites' storage could not be saved, and may be out of date."]
    for saved in state.tabs:
        try:
            opened.append((saved, await tabs.reopen(saved.id) if opened else await tabs.current()))
        except CellwrightError as error:
            lost.append(f"Tab {saved.id} was not opened again. {error.detail}")
    deadline = now() + _DEADLINE_S
    notes = await asyncio.gather(*(_Reopener(page, tab, saved, deadline).run() for saved, tab in opened))
    if opened and not opened[-1][1].closed:
        tabs.activate(opened[-1][1])
    lost += [f"Tab {tab.id}: {note}." for (_, tab), each in zip(opened, notes, strict=True) for note in each]
    return tabs.passwords.json(tabs.redactor.json(lost))


class _Reopener:
    def __init__(self, page: PageParts, tab: Tab, saved: TabState, deadline: float) -> None:
        self._page = page
        self._tab = tab
        self._saved = saved
        self._deadline = deadline
        self._notes: list[str] = []

    async def run(self) -> list[str]:
        saved, tab, address = self._saved, self._tab, self._saved.url[:200]
        if saved.url == "about:blank":
            return []
        if saved.posted:
            return [f"it is blank, since it showed the answer to a form, which is not sent again ({address})"]
        if MARK in saved.url or not saved.url.startswith("http"):
            why = "had a password in it" if MARK in saved.url else "cannot be opened again"
            return [f"it is blank, since its address {why} ({address})"]
        try:
            async with asyncio.timeout_at(self._deadline), tab.unobstructed():
                await load(self._interaction(), saved.url)
                await self._restore()
        except CellwrightError as error:
            self._notes.append(f"{address} did not come back as it was. {error.detail.rstrip('.')}")
        except (CdpError, TimeoutError):
            self._notes.append(f"{address} did not come back in time, or changed as it was being filled")
        return self._notes

    def _interaction(self) -> Interaction:
        return Interaction(page=self._page, tab=self._tab, deadline=self._deadline)

    async def _restore(self) -> None:
        tab, view = self._tab, self._saved.view
        moved = tab.main.unredacted_url != self._saved.url
        if moved:
            self._notes.append(f"it was at {self._saved.url[:200]}, from where the site now leads to {tab.url[:200]}")
        if tab.status and tab.status >= 400:
            self._notes.append(f"the site answered {tab.status}")
        if view is None:
            self._notes.append("what was in its fields, and its scroll position, could not be saved")
            return
        self._notes += view.left_out
        missing = view.frames
        if missing and not moved:
            until = now() + _LATE_FIELDS_S
            async with self._holding_forms() if any(frame.fields for frame in missing) else nullcontext():
                while (missing := await self._write(missing)) and now() < until:
                    await asyncio.sleep(0.1)
        if labels := [repr(field.label) for frame in missing for field in frame.fields]:
            more = f" and {len(labels) - _MAX_LABELS} more" * (len(labels) > _MAX_LABELS)
            self._notes.append(f"what was entered in {', '.join(labels[:_MAX_LABELS])}{more} is not there")
        if any(frame.scrolls for frame in missing):
            self._notes.append("it is not scrolled to where it was")

    async def _write(self, views: list[FrameView]) -> list[FrameView]:
        """Returns those of which a part is still missing, each with only that part."""
        frames, interaction = frames_of(self._tab), self._interaction()
        present = {view.frame: frames[view.frame] for view in views if view.frame in frames}
        for view in (view for view in views if view.frame in present):
            document = present[view.frame].document
            interaction.touched.add(document)
            await document.script.arm()
            await view_script(document.frame).write(as_argument(view))
        await settle(interaction)
        missing = []
        for view in views:
            if frame := present.get(view.frame):
                view = FrameView.model_validate(
                    {"frame": view.frame, **await view_script(frame).missing(as_argument(view))}
                )
            missing += [view] * bool(view.fields or view.scrolls)
        return missing

    @asynccontextmanager
    async def _holding_forms(self) -> AsyncIterator[None]:
        """A page may send a form, or leave, as soon as a field changes. It did that already, if it was going to."""
        sessions = {frame.document.session for frame in self._tab.frames.values()}
        others = self._page.challenges.other_patterns
        stops = [session.on("Fetch.requestPaused", partial(self._on_request, session)) for session in sessions]
        try:
            for session in sessions:
                patterns = [*others, *({"resourceType": kind} for kind in _SENDERS)]
                await session.send("Fetch.enable", {"patterns": patterns})
            yield
        finally:
            for session, stop in zip(sessions, stops, strict=True):
                with suppress(CdpError):
                    await session.send("Fetch.enable" if others else "Fetch.disable", {"patterns": others})
                stop()

    def _on_request(self, session: CdpSession, event: Params) -> None:
        if event["resourceType"] not in _SENDERS:
            return
        request, method = {"requestId": event["requestId"]}, event["request"]["method"]
        leaves = event["resourceType"] == "Document" and event["frameId"] == self._tab.target_id
        if method in ("GET", "HEAD", "OPTIONS") and not leaves:
            self._page.tabs.spawn(session.post("Fetch.continueRequest", request))
            return
        self._page.tabs.spawn(session.post("Fetch.failRequest", request | {"errorReason": "Aborted"}))
        note = f"as its fields were filled again, the page tried a {method[:20]} request, which was not sent"
        self._notes += [note] * (note not in self._notes)
