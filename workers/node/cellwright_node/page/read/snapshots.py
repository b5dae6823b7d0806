"""Snapshots within a budget: the first view, what cursors add to it, matches, and differences."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.bridge import SnapshotLines, SnapshotOptions
from cellwright_node.page.model.early_view import EarlyView
from cellwright_node.page.model.frame_search import in_every_frame
from cellwright_node.page.model.frames import Document, Element, RefusalError
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.read.cursors import STALE_CURSOR, Cursors, at
from cellwright_node.page.read.diffs import NO_CHANGE, NO_CHANGE_IN_VIEW, Baselines, View
from cellwright_node.page.read.find import find_lines, words_of
from cellwright_node.page.read.landmarks import without_repeats
from cellwright_node.page.read.lines import Line, Reading, Zone, read_lines
from cellwright_wire.reading import Snapshot, SnapshotQuery

STARTING = "# The page shows no text or controls yet, and may still be starting. Use wait."

_NOTE_CHARS = 110
_PIECE_CHARS = 1000
# With this much room most pages fit whole, and then where things are on screen need not be measured.
_AMPLE_CHARS = 100_000
_KEPT_CURSORS = 8


@dataclass
class _Rest:
    """What a first reply left out. `lines` is read when a cursor first asks for it."""

    root: Document
    within: int | None
    options: SnapshotOptions
    shown: set[tuple[Document, int]]
    lines: list[Line] | None = None
    last: tuple[Document, int] | None = None
    """The line at which the first reply ran out of room."""


class Snapshots:
    def __init__(self, refs: Refs) -> None:
        self._refs = refs
        self._cursors = Cursors[_Rest](_KEPT_CURSORS)
        self._baselines = Baselines()

    async def take(self, tab: Tab, query: SnapshotQuery) -> Snapshot:
        return (await self._take(tab, query))[0]

    def early_view(self) -> EarlyView:
        query = SnapshotQuery()
        return EarlyView(_options(query) | {"budget": query.max_chars - _NOTE_CHARS})

    async def for_step(
        self, tab: Tab, reader: str, target: Element | None, early: EarlyView | None, *, whole: bool
    ) -> str:
        """What has changed since the reader's last step, or a view if it is `whole`, or nearly everything has."""
        document = tab.main.document
        taken, view = await self._take(tab, SnapshotQuery(), await early.take(document) if early else None)
        assert view is not None
        difference = None if whole else await self._baselines.difference(tab, reader, document, view)
        if not whole and (last_page := self._baselines.last_page(tab, reader, view.origin)) and view.written:
            note = taken.snapshot.split("\n")[len(view.written) :]
            taken.snapshot = "\n".join([*without_repeats(last_page, view, self._refs), *note])
        self._baselines.reset(tab, reader, document, view)
        if difference in (NO_CHANGE, NO_CHANGE_IN_VIEW):
            return STARTING if taken.snapshot == STARTING else await self._change_of_look(target) or difference
        return (
            taken.snapshot if difference is None or len(difference) > len(taken.snapshot) + _NOTE_CHARS else difference
        )

    async def for_reader(self, tab: Tab, reader: str, query: SnapshotQuery) -> Snapshot:
        document = tab.main.document
        taken, view = await self._take(tab, query)
        if view and query.max_chars - _NOTE_CHARS < _AMPLE_CHARS:
            self._baselines.add(tab, reader, document, view)
        return taken

    async def _change_of_look(self, target: Element | None) -> str | None:
        with suppress(CdpError, RefusalError):
            if target and target.document.alive and (change := await target.script.change_of_look()):
                return f"# The lines are the same, but {self._refs.name(target.document, target.id)} {change[:200]}."
        return None

    async def _take(
        self, tab: Tab, query: SnapshotQuery, known: SnapshotLines | None = None
    ) -> tuple[Snapshot, View | None]:
        room, view = query.max_chars - _NOTE_CHARS, None
        if query.cursor:
            text, cursor = await self._continue(query.cursor, room)
        else:
            scope = self._refs.find(query.ref) if query.ref else None
            try:
                text, cursor, view = await self._begin(tab, query, scope, room, known)
            except RefusalError as refusal:
                raise self._refs.explain(refusal, query.ref or "The page") from None
        return Snapshot(url=tab.url, title=tab.title, snapshot=text, next_cursor=cursor), view

    async def _begin(
        self, tab: Tab, query: SnapshotQuery, scope: Element | None, room: int, known: SnapshotLines | None
    ) -> tuple[str, str | None, View | None]:
        root, within = (scope.document, scope.id) if scope else (tab.main.document, None)
        options = _options(query)
        is_view = not (options["full"] or query.find or scope)
        reading = None
        if not is_view or room >= _AMPLE_CHARS:
            reading = await read_lines(root, options | {"words": words_of(query.find or "")}, within)
        if reading is None or (is_view and sum(line.size for line in reading.lines) > room):
            reading = await read_lines(root, options | {"budget": room}, known=known)
        if root is tab.main.document:
            tab.title = reading.title
        rest = _Rest(root, within, options, set(), reading.lines)
        if query.find:
            rest.lines, count = await asyncio.to_thread(find_lines, reading.lines, query.find)
            found = f"# {count} {'match' if count == 1 else 'matches'}.{await self._undrawn(root, room)}"
            text, cursor = self._page(rest, None, 0, room - len(found))
            return f"{found}\n{text}".strip(), cursor, None
        if not is_view:
            return (*self._page(rest, None, 0, room), None)
        shown, note, cursor = self._view(rest, reading, room)
        written = self._write(shown, room)
        text = "\n".join([*written, *note]) or (STARTING if await root.script.is_shell() else "# The page is empty.")
        return text, cursor, View(shown, written, cursor is None, reading.addresses, root.origin)

    async def _undrawn(self, root: Document, room: int) -> str:
        answers = await in_every_frame(root, lambda document: document.script.undrawn())
        notes = " ".join(self._refs.spell(document, note) for document, found in answers for note in found)
        return f" {' '.join(notes.split())} The rest was not searched: scroll, or use extract."[: room // 2] * bool(
            notes
        )

    def _view(self, rest: _Rest, reading: Reading, room: int) -> tuple[list[Line], list[str], str | None]:
        """The lines that fit, a note if some do not, and its cursor."""
        lines = reading.lines
        whole = not (reading.skipped_before or reading.skipped_after)
        if whole and sum(line.size for line in lines) <= room:
            return lines, [], None
        wanted = sorted((n for n, line in enumerate(lines) if line.zone != Zone.BEFORE), key=lambda n: lines[n].zone)
        count = _fitting([lines[n] for n in wanted], 0, room)
        shown = [lines[n] for n in sorted(wanted[:count])]
        rest.shown, rest.lines = {(line.document, line.key) for line in shown}, None
        rest.last = (lines[wanted[count - 1]].document, lines[wanted[count - 1]].key) if count else None
        above, below = reading.skipped_before or len(wanted) < len(lines), reading.skipped_after or count < len(wanted)
        if not (above or below):
            return shown, [], None
        cursor = at(self._cursors.save(rest), 0)
        where = "above and below" if above and below else "above" if above else "below"
        return (
            shown,
            [f'# More {where} is left out. Scroll, use find, or take a snapshot with cursor "{cursor}".'],
            cursor,
        )

    async def _continue(self, cursor: str, room: int) -> tuple[str, str | None]:
        key, rest, offset = self._cursors.load(cursor)
        if not rest.root.alive:
            raise STALE_CURSOR("The page has changed since this cursor was made. Take a new snapshot.")
        if rest.lines is None:
            lines = (await read_lines(rest.root, rest.options, rest.within)).lines
            # Reading goes on from the screen to the end, and then takes what is above.
            start = next((n for n, line in enumerate(lines) if (line.document, line.key) == rest.last), 0)
            turned = [*lines[start:], *lines[:start]]
            rest.lines = [line for line in turned if (line.document, line.key) not in rest.shown]
        return self._page(rest, key, offset, room)

    def _page(self, rest: _Rest, key: str | None, offset: int, room: int) -> tuple[str, str | None]:
        lines = rest.lines or []
        end = offset + _fitting(lines, offset, room)
        written = self._write(lines[offset:end], room)
        if end >= len(lines):
            return "\n".join(written), None
        cursor = at(key or self._cursors.save(rest), end)
        note = f'# {len(lines) - end} more lines are left out. Take a snapshot with cursor "{cursor}".'
        return "\n".join([*written, note]), cursor

    def _write(self, lines: Sequence[Line], room: int) -> list[str]:
        return [line.write(self._refs, room) for line in lines]


def _options(query: SnapshotQuery) -> SnapshotOptions:
    piece_chars = min(_PIECE_CHARS, (query.max_chars - _NOTE_CHARS) // 2)
    detailed = bool(query.ref or query.find)
    return {"full": query.mode == "full", "budget": None, "pieceChars": piece_chars, "detailed": detailed}


def _fitting(lines: Sequence[Line], start: int, room: int) -> int:
    """How many lines from `start` fit. Always one, which is then cut short."""
    for n in range(start, len(lines)):
        room -= lines[n].size
        if room < 0:
            return max(1, n - start)
    return max(0, len(lines) - start)
