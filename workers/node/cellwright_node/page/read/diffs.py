"""What each reader has been shown of a tab, and how a new view differs from that."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.frames import Document
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.read.lines import Line

_MAX_VIEWS = 4
_MAX_LABEL_CHARS = 60
_ITEMS = ("row", "listitem", "group", "article")
NO_CHANGE = "# No change."
NO_CHANGE_IN_VIEW = "# No change in this view. The page has more, which it leaves out."


@dataclass(frozen=True)
class View:
    lines: list[Line]
    written: list[str]
    """Each line as the reader got it."""
    is_whole: bool
    addresses: dict[int, int]
    origin: str


@dataclass
class _Shown:
    document: Document
    views: list[View]


class Baselines:
    """A reader is a key. Two callers may share one, so a snapshot adds to its baseline, and only a step resets it."""

    def __init__(self) -> None:
        self._shown: WeakKeyDictionary[Tab, dict[str, _Shown]] = WeakKeyDictionary()

    def add(self, tab: Tab, reader: str, document: Document, view: View) -> None:
        views = self._views(tab, reader, document)
        if all(view.written != other.written for other in views) and len(views) <= _MAX_VIEWS:
            self._keep(tab, reader, _Shown(document, [*views, view]))

    def reset(self, tab: Tab, reader: str, document: Document, view: View) -> None:
        self._keep(tab, reader, _Shown(document, [view]))

    async def difference(self, tab: Tab, reader: str, document: Document, view: View) -> str | None:
        """None if it has been shown nothing of this document, or too many views of it to compare."""
        views = self._views(tab, reader, document)
        return await _difference(views, view) if 0 < len(views) <= _MAX_VIEWS else None

    def last_page(self, tab: Tab, reader: str, origin: str) -> View | None:
        """What it was last shown of the tab's earlier page, if that was of the same origin."""
        shown = self._shown.get(tab, {}).get(reader)
        return shown.views[-1] if shown and not shown.document.alive and shown.views[-1].origin == origin else None

    def _views(self, tab: Tab, reader: str, document: Document) -> list[View]:
        shown = self._shown.get(tab, {}).get(reader)
        return shown.views if shown and shown.document is document else []

    def _keep(self, tab: Tab, reader: str, shown: _Shown) -> None:
        current = {name: other for name, other in self._shown.get(tab, {}).items() if other.document.alive}
        self._shown[tab] = current | {reader: shown}


async def _difference(views: list[View], after: View) -> str:
    changed: set[int] = set()
    # A line that has only changed its state needs no mention among those that have gone.
    kept = {_ref_in(line) for line in after.written} - {""}
    gone: list[str] = []
    listed: set[str] = set()
    out_of_view = 0
    for before in views:
        missing = []
        matcher = difflib.SequenceMatcher(None, before.written, after.written, False)
        for change, start, end, new_start, new_end in matcher.get_opcodes():
            if change != "equal":
                missing += [n for n in range(start, end) if _ref_in(before.written[n]) not in kept]
                changed.update(range(new_start, new_end))
        missing = [n for n in missing if before.written[n] not in listed]
        listed.update(before.written[n] for n in missing)
        still_there = set() if after.is_whole else await _still_drawn([before.lines[n] for n in missing], after)
        lost = [n for n in missing if before.lines[n] not in still_there]
        out_of_view += len(missing) - len(lost)
        gone += _with_places(before, lost, stripped=True)
    parts = ["# New or changed:", *_with_places(after, sorted(changed), stripped=False)] if changed else []
    parts += ["# No longer shown:", *gone] if gone else []
    if out_of_view:
        parts.append(f"# {out_of_view} earlier lines are still on the page, outside this view.")
    return "\n".join(parts) or (NO_CHANGE if after.is_whole else NO_CHANGE_IN_VIEW)


async def _still_drawn(lines: list[Line], after: View) -> set[Line]:
    """Of lines that a view lacks, those for which it only had no room."""
    rewritten = {(line.document, line.key) for line in after.lines}
    lines = [line for line in lines if (line.document, line.key) not in rewritten]
    drawn: set[tuple[Document, int]] = set()
    for document in {line.document for line in lines if line.document.alive}:
        with suppress(CdpError):
            keys = await document.script.still_drawn([line.key for line in lines if line.document is document])
            drawn.update((document, key) for key in keys)
    return {line for line in lines if (line.document, line.key) in drawn}


def _with_places(view: View, numbers: list[int], *, stripped: bool) -> Iterator[str]:
    """The lines, each after a note of where it is, unless a line before it shows that."""
    listed, last = set(numbers), ""
    for n in numbers:
        parents = [*_parents(view, n)]
        if not listed.intersection(parents[:1]):
            place = _place(view, n, parents, listed)
            if place != last:
                yield place or "# Elsewhere:"
            last = place
        yield view.written[n].strip() if stripped else view.written[n]


def _parents(view: View, n: int) -> Iterable[int]:
    depth = view.lines[n].depth
    while depth and (n := n - 1) >= 0:
        if view.lines[n].depth < depth:
            depth = view.lines[n].depth
            yield n


def _place(view: View, n: int, parents: list[int], listed: set[int]) -> str:
    line = view.lines[n]
    says_nothing = not line.element and not re.search(r'[^\W\d_]|"', line.tail + line.head.partition(" ")[2])
    is_in_row = any(view.lines[parent].head.startswith(_ITEMS) for parent in parents[:2])
    may_have_moved = line.head.startswith(_ITEMS) or "[draggable]" in line.head
    if line.element and '"' in line.head and not (is_in_row or may_have_moved):
        return ""  # Its ref and its name say which it is.
    labels = [label for parent in parents if (label := _label(view, parent, n))][:2]
    place = [f"in {' > '.join(reversed(labels))}"] if labels else []
    earlier = next((m for m in range(n - 1, max(-1, n - 4), -1) if view.lines[m].depth == line.depth), None)
    if says_nothing and earlier is not None and earlier not in listed and (label := _words(view.lines[earlier])):
        place += [f"after {label}"] * (label not in "".join(place))
    return f"# {', '.join(place)[:1].upper()}{', '.join(place)[1:]}:" if place else ""


def _label(view: View, parent: int, child: int) -> str:
    """A row or an item has no name, so its first words stand for it."""
    line = view.lines[parent]
    if '"' in line.head and not line.head.startswith("main"):
        return _words(line)
    if not line.head.startswith(_ITEMS):
        return ""
    first = next((_words(each) for each in view.lines[parent + 1 : child] if _words(each)), "")
    return f"{line.head.partition(' ')[0]} of {first}" if first else ""


def _words(line: Line) -> str:
    text = line.head.partition('" [')[0].removesuffix('"') + '"' if '"' in line.head else line.tail[2:]
    return text if len(text) <= _MAX_LABEL_CHARS else f"{text[:_MAX_LABEL_CHARS]}…"


def _ref_in(line: str) -> str:
    return line.partition(" [ref=")[2].partition("]")[0]
