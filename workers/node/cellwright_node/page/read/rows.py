"""Joins the pages of a list into one run of rows, with none twice. Two rows of a page that are alike are both kept."""

from collections import deque
from typing import Literal

from pydantic import JsonValue

from cellwright_wire.actions import MAX_VALUE_CHARS

Row = tuple[tuple[str, str], ...]


class Rows:
    def __init__(self) -> None:
        self.ready: deque[Row] = deque()
        self._ready_chars = 0
        self._columns: list[str] = []
        self._previous: list[int] = []
        """The hashes of the rows of the last page that had any."""
        self._page: list[int] = []
        self._pages: set[int] = set()
        self._longest = 0
        self._withheld: list[Row] | None = None
        """A later page's rows wait here until it is known to be neither an old page nor a longer copy of one."""

    def begin_page(self, *, continues: bool) -> None:
        self._page = list(self._previous) if continues else []
        self._withheld = [] if self._pages and not continues else None

    def add(self, read: list[list[tuple[str, str]]]) -> None:
        rows = [tuple((name, value) for name, value in row) for row in read]
        self._page += map(_identity, rows)
        if self._withheld is None:
            self._release(rows)
            return
        self._withheld += rows
        if len(self._page) > self._longest:
            self._release_withheld()

    def end_page(self) -> Literal["new", "unchanged", "earlier"]:
        if self._withheld is not None:
            if not self._page or self._page == self._previous:
                return "unchanged"
            if hash(tuple(self._page)) in self._pages:
                return "earlier"
            self._release_withheld()
        self._previous, self._longest = self._page, max(self._longest, len(self._page))
        self._pages.add(hash(tuple(self._page)))
        return "new"

    def has_more_than(self, count: int) -> bool:
        return len(self.ready) > count or self._ready_chars > MAX_VALUE_CHARS

    def take(self, count: int) -> list[JsonValue]:
        """Each has every column that has been seen so far."""
        taken: list[JsonValue] = []
        room = MAX_VALUE_CHARS
        while self.ready and len(taken) < count and room > 0:
            row = self.ready.popleft()
            room, self._ready_chars = room - _chars(row), self._ready_chars - _chars(row)
            values = dict(row)
            taken.append({name: values.get(name, "") for name in self._columns})
        return taken

    def _release_withheld(self) -> None:
        rows, self._withheld = self._withheld or [], None
        self._release(rows[self._overlap(rows) :])

    def _overlap(self, rows: list[Row]) -> int:
        """How many of this page's first rows the last page ended with."""
        previous, page = self._previous, self._page
        if previous and page[: len(previous)] == previous:
            return len(previous)
        # A new record pushes the others on to the next page. Only their links tell them from rows that are alike.
        start = previous.index(page[0]) if page[0] in previous and len(set(previous)) == len(previous) else 0
        has_link = any(name.endswith(" url") for name, _ in rows[0])
        count = len(previous) - start
        return count if start and has_link and page[:count] == previous[start:] else 0

    def _release(self, rows: list[Row]) -> None:
        known = set(self._columns)
        for row in rows:
            for at, (name, _) in enumerate(row):
                if name not in known:
                    known.add(name)
                    self._columns.insert(self._columns.index(row[at - 1][0]) + 1 if at else len(self._columns), name)
            self._ready_chars += _chars(row)
        self.ready += rows


def _identity(row: Row) -> int:
    """A link's query often names the page that it is on."""
    return hash(tuple(value.partition("?")[0] if name.endswith(" url") else value for name, value in row))


def _chars(row: Row) -> int:
    return sum(len(name) + len(value) + 6 for name, value in row)
