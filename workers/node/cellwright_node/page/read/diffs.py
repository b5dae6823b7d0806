"""What each reader has been shown of a tab, and how a new view differs from that."""

import difflib
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from cellwright_node.page.model.frames import Document
from cellwright_node.page.model.tab import Tab

_MAX_VIEWS = 4


@dataclass
class _Shown:
    document: Document
    views: list[list[str]]


class Baselines:
    """A reader is a key. Two callers may share one, so a snapshot adds to its baseline, and only a step resets it."""

    def __init__(self) -> None:
        self._shown: WeakKeyDictionary[Tab, dict[str, _Shown]] = WeakKeyDictionary()

    def add(self, tab: Tab, reader: str, document: Document, view: str) -> None:
        views, lines = self._views(tab, reader, document), _lines(view)
        if lines not in views and len(views) <= _MAX_VIEWS:
            self._keep(tab, reader, _Shown(document, [*views, lines]))

    def reset(self, tab: Tab, reader: str, document: Document, view: str) -> None:
        self._keep(tab, reader, _Shown(document, [_lines(view)]))

    def difference(self, tab: Tab, reader: str, document: Document, view: str) -> str | None:
        """None if it has been shown nothing of this document, or too many views of it to compare."""
        views = self._views(tab, reader, document)
        return _difference(views, _lines(view)) if 0 < len(views) <= _MAX_VIEWS else None

    def _views(self, tab: Tab, reader: str, document: Document) -> list[list[str]]:
        shown = self._shown.get(tab, {}).get(reader)
        return shown.views if shown and shown.document is document else []

    def _keep(self, tab: Tab, reader: str, shown: _Shown) -> None:
        current = {name: other for name, other in self._shown.get(tab, {}).items() if other.document.alive}
        self._shown[tab] = current | {reader: shown}


def _lines(view: str) -> list[str]:
    return [line for line in view.split("\n") if not line.startswith("#")]


def _difference(views: list[list[str]], after: list[str]) -> str:
    changed: set[int] = set()
    old: list[str] = []
    for before in views:
        listed = set(old)
        for change, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
            if change != "equal":
                old += [line for line in before[start:end] if line not in listed]
                changed.update(range(new_start, new_end))
    new = [after[n] for n in sorted(changed)]
    # A line that has only changed its state needs no mention among those that have gone.
    kept = {_ref_in(line) for line in after} - {""}
    gone = [line.strip() for line in old if _ref_in(line) not in kept]
    parts = [*(["# New or changed:", *new] if new else []), *(["# No longer shown:", *gone] if gone else [])]
    return "\n".join(parts) or "# No change."


def _ref_in(line: str) -> str:
    return line.partition(" [ref=")[2].partition("]")[0]
