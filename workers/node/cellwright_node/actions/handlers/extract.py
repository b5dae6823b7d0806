"""The `extract` action. It runs none of the caller's code, so it needs no leave from the vault or from a reviewer."""

import re
import secrets
from dataclasses import dataclass, field, replace
from typing import Literal
from weakref import WeakKeyDictionary

from pydantic import JsonValue

from cellwright_node.actions.handlers.context import ActionContext, handles
from cellwright_node.actions.handlers.mouse import click
from cellwright_node.cdp.connection import TargetGoneError
from cellwright_node.guards.action_guard import HoldError
from cellwright_node.page.input.locate import locate, query
from cellwright_node.page.input.settle import settle
from cellwright_node.page.model.bridge import ListPlace, Needs, NextControl
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.frames import Document, DocumentGoneError, Frame, RefusalError
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.read.arrival import await_requests
from cellwright_node.page.read.rows import Rows
from cellwright_wire.actions import MAX_VALUE_CHARS, Click, ExtractData, Target
from cellwright_wire.errors import NOT_FOUND, TOO_LARGE, CellwrightError
from cellwright_wire.results import AMBIGUOUS, STALE_REF

_ATTRIBUTE = re.compile(r"(.*?)\s*@([\w:-]+)", re.DOTALL)
_LAST_STEP_S = 3
"""Kept back from the deadline, so that the rows can still be returned."""
_NEXT_PAGE_S = 3
_MORE_ROWS_S = 1.5
_LOADING_S = 6
_OUT_OF_TIME = "timeout_ms ran out."


@dataclass
class _Reading:
    """All that is needed to go on from where an `extract` stopped."""

    frame: Frame
    place: ListPlace
    fields: list[tuple[str, str, str]]
    next_frame: Frame
    next: NextControl | None
    rows: Rows = field(default_factory=Rows)
    phase: Literal["open", "read", "turn", "done"] = "open"
    turned: int = 0
    turned_at: float = 0
    cursor: str = ""


_READINGS: WeakKeyDictionary[Tab, _Reading] = WeakKeyDictionary()


class _StoppedError(Exception):
    """Says why the list was not read to its end."""


@handles(ExtractData)
async def extract(context: ActionContext, action: ExtractData) -> JsonValue:
    if not action.wants_rows:
        return await _text(context, action)
    if action.cursor:
        reading = _READINGS.get(context.tab)
        if reading is None or reading.cursor != action.cursor:
            raise NOT_FOUND("cursor: it is not from this tab's latest extract. Leave it out to start again.")
    else:
        reading = await _begin(context, action)
    _READINGS[context.tab] = reading
    reason = None
    try:
        await _Pass(context, reading, action.max_rows).run()
    except HoldError as hold:
        reading.cursor = reading.cursor or secrets.token_hex(6)
        hold.rest = ExtractData(cursor=reading.cursor, max_rows=action.max_rows)
        raise
    except _StoppedError as stop:
        reason = str(stop)
    except (DocumentGoneError, TargetGoneError):
        raise STALE_REF("The page changed while its rows were being read. Extract again.") from None
    context.settled = True
    rows = reading.rows.take(action.max_rows)
    if reading.phase == "done" and not reading.rows.ready:
        del _READINGS[context.tab]
        return {"rows": rows, "complete": True}
    reading.cursor = secrets.token_hex(6)
    full = "max_rows was reached." if len(rows) == action.max_rows else "The reply is as large as one may be."
    return {"rows": rows, "complete": False, "reason": reason or full, "cursor": reading.cursor}


async def _text(context: ActionContext, action: ExtractData) -> JsonValue:
    found = await context.locate(action if action.has_target else Target(selector="body"), Needs())
    text = await found.element.script.shown_text()
    if len(text) > MAX_VALUE_CHARS:
        raise TOO_LARGE(f"{context.subject} has over {MAX_VALUE_CHARS:,} characters. Read it as content.")
    context.settled = True
    return {"text": text.strip()}


async def _begin(context: ActionContext, action: ExtractData) -> _Reading:
    fields = [(name, *_split(selector)) for name, selector in (action.fields or {}).items()]
    document, element, place = context.tab.main.document, None, None
    if action.has_target:
        try:
            found = await context.locate(action, Needs())
            document, element = found.element.document, found.element.id
        except CellwrightError as error:
            if not (AMBIGUOUS.matches(error) and await document.script.are_rows(action.selector or "")):
                raise
            place = ListPlace(selector=action.selector or "", index=0, path=None)
    await _check_selectors(context, document, fields)
    place = place or await document.script.place_list(element, action.selector, fields[0][1] if fields else "")
    reading = _Reading(document.frame, place, fields, document.frame, None)
    if action.next and action.next.selector:
        reading.next = NextControl(selector=action.next.selector, label=None, from_end=0)
    elif action.next:
        control = await locate(context.tab, context.page.refs, action.next, Needs(), context.deadline)
        context.destination = control.description
        reading.next_frame, reading.next = control.frame, await control.element.script.place_next()
    return reading


def _split(selector: str) -> tuple[str, str]:
    """`a@href` is an attribute of what `a` matches, and `@href` one of the row itself."""
    match = _ATTRIBUTE.fullmatch(selector.strip())
    return (match[1], match[2]) if match else (selector, "")


async def _check_selectors(context: ActionContext, document: Document, fields: list[tuple[str, str, str]]) -> None:
    """A field's selector could spell out a secret as a target's could, so it passes the same checks."""
    subject = context.subject
    for name, selector, _ in fields:
        context.subject = f"The selector of the field {name!r}"
        if selector:
            await query(document, selector)
    context.subject = subject


class _Pass:
    """One action's share of a reading."""

    def __init__(self, context: ActionContext, reading: _Reading, max_rows: int) -> None:
        self._context, self._reading, self._max_rows = context, reading, max_rows
        self._by = context.deadline - min(_LAST_STEP_S, (context.deadline - now()) / 3)
        self._since = now()
        """When the page was last scrolled or clicked."""
        self._doubt: str | None = None
        self._grows = False
        self._watches_selectors = any("[" in selector for _, selector, _ in reading.fields)

    @property
    def _document(self) -> Document:
        return self._reading.frame.document

    async def run(self) -> None:
        reading = self._reading
        while reading.phase != "done" and not reading.rows.has_more_than(self._max_rows):
            if now() >= self._by:
                raise _StoppedError(_OUT_OF_TIME)
            if self._context.taken_over:
                raise _StoppedError("A person took over the browser.")
            await {"open": self._open, "read": self._read, "turn": self._turn}[reading.phase]()

    async def _open(self) -> None:
        reading = self._reading
        if reading.turned:
            await self._quiet()
            if (status := self._context.tab.status or 0) >= 400:
                raise _StoppedError(f"The next page answered with status {status}.")
        await query(self._document, reading.place["selector"])
        state = await self._document.script.open_rows(reading.place, reading.fields, reading.turned > 0)
        if state != "absent":
            reading.rows.begin_page(continues=state == "grown")
            reading.phase, self._since = "read", now()
        elif not await self._expects_page():
            raise _StoppedError("The list is not on the page that next led to.")

    async def _read(self) -> None:
        script = self._document.script
        if self._watches_selectors:
            await _check_selectors(self._context, self._document, self._reading.fields)
        if self._context.page.network.pending(self._context.tab, self._since):
            await self._quiet()
        batch = await script.take_rows(True)
        self._reading.rows.add(batch["rows"])
        if batch["blank"]:
            await self._take_late_rows()
        if self._reading.rows.has_more_than(self._max_rows):
            return
        moment = now()
        if await script.scroll_rows():
            self._since = moment if batch["passed"] else self._since
        elif not await self._grew(batch["is_table"]):
            await self._end_page(batch["missing"])

    async def _take_late_rows(self) -> None:
        """Rows that are blank may be waiting for their data."""
        script, rows = self._document.script, self._reading.rows
        await self._quiet()
        patience = now() + _LOADING_S
        while (batch := await script.take_rows(True))["blank"] and not batch["passed"]:
            if failure := self._failure():
                raise _StoppedError(failure)
            if not await script.is_loading():
                batch = await script.take_rows(False)
                break
            if now() > patience:
                raise _StoppedError("Some rows are still loading.")
            await self._pause()
        rows.add(batch["rows"])

    async def _grew(self, is_table: bool) -> bool:
        """At the bottom: whether more rows arrive, as in an endless list."""
        script, reading = self._document.script, self._reading
        await self._quiet()
        began, may_grow = now(), self._grows or not (is_table or reading.next)
        while not (batch := await script.take_rows(True))["passed"] and not batch["blank"]:
            loading = await script.is_loading()
            if now() - began >= (_LOADING_S if loading else _MORE_ROWS_S if may_grow else 0):
                self._doubt = "The page still says that it is loading." if loading else self._failure()
                return await script.scroll_rows()
            await self._pause()
        reading.rows.add(batch["rows"])
        self._grows = True
        return True

    async def _end_page(self, missing: int) -> None:
        reading = self._reading
        outcome = reading.rows.end_page()
        if outcome == "unchanged":
            reading.phase = "open"
            if await self._expects_page():
                return
            # A site may leave its control enabled on the last page. One that never led anywhere proves nothing.
            if doubt := self._failure() or (reading.turned == 1 and "A click on next brought no new rows."):
                reading.phase, reading.turned = "turn", reading.turned - 1
                raise _StoppedError(doubt)
        if outcome != "new":
            reading.phase = "done"
        elif reading.next:
            reading.phase = "turn"
        elif doubt := self._doubt or f"The list says that it has {missing:,} more rows. Pass next." * bool(missing):
            raise _StoppedError(doubt)
        else:
            reading.phase = "done"
            await self._document.script.restore_scroll()

    async def _turn(self) -> None:
        context, reading = self._context, self._reading
        assert reading.next
        document, context.subject = reading.next_frame.document, "next"
        await query(document, reading.next["selector"])
        control = await document.script.find_next(reading.next, reading.turned)
        if control is None:
            if await document.script.offers_next():
                raise _StoppedError("next matches nothing that can be clicked, but the page seems to have a next page.")
            reading.phase = "done"
            return
        action = Click(ref=context.page.refs.name(document, control))
        step = replace(context, started=now(), deadline=self._by, touched=set(), sent=False, settled=None)
        self._since = now()
        try:
            await context.guard.before_own_click(step, action)
            try:
                await click(step, action)
            except (DocumentGoneError, TargetGoneError):
                if not step.sent:
                    raise
            reading.phase, reading.turned = "open", reading.turned + 1
            await settle(step)
        except RefusalError as refusal:
            raise _StoppedError(context.page.refs.explain(refusal, "next").detail) from None
        except CellwrightError as error:
            if context.guard.approved:
                raise
            raise _StoppedError(f"The next page was not reached. {error.detail}") from None
        finally:
            reading.turned_at = now()
        if context.page.tabs.active is not context.tab:
            raise _StoppedError("next opened another tab.")

    async def _expects_page(self) -> bool:
        """Waits a moment, if the next page may yet be drawn."""
        patience = _LOADING_S if await self._document.script.is_loading() else _NEXT_PAGE_S
        if now() > self._reading.turned_at + patience:
            return False
        await self._pause()
        return True

    async def _quiet(self) -> None:
        tab = self._context.tab
        if not await await_requests(self._context.page.tabs, self._context.page.network, tab, self._since, self._by):
            raise _StoppedError(_OUT_OF_TIME)
        await self._document.script.settle(max(50, min(self._by - now(), 2) * 1000))

    async def _pause(self) -> None:
        if now() >= self._by:
            raise _StoppedError(_OUT_OF_TIME)
        await self._document.script.changed(100)

    def _failure(self) -> str | None:
        failed = self._context.page.network.failure(self._context.tab, self._since)
        return failed and f"A request of the page failed, so rows may be missing: {failed}"
