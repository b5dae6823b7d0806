"""Leaves out of a new page's view the banner, menus and footer that its reader saw on the site's last page."""

from collections.abc import Iterator

from cellwright_node.page.model.frames import Element
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.read.diffs import View
from cellwright_node.page.read.lines import Line

_MIN_LINES = 4
_AS_BEFORE = "(as on the last page, with the same refs)"

_Look = tuple[int, tuple[tuple[int, str, bool, str], ...]]


def without_repeats(before: View, view: View, refs: Refs) -> list[str]:
    """The lines to send. Each element in a landmark that is left out takes over the ref of its earlier twin."""
    earlier = {look: span for span, look in _landmarks(before)}
    sent, done = list[str](), 0
    for span, look in _landmarks(view):
        if span.start < done or (old_span := earlier.pop(look, None)) is None:
            continue
        for old_number, number in zip(old_span, span, strict=True):
            old, new = before.lines[old_number], view.lines[number]
            if new.element:
                refs.pass_on(Element(old.document, old.element), Element(new.document, new.element))
            indent = view.written[number].partition("-")[0]
            view.written[number] = indent + before.written[old_number].lstrip()
        sent += [*view.written[done : span.start], f"{view.written[span.start]} {_AS_BEFORE}"]
        done = span.stop
    return [*sent, *view.written[done:]]


def _landmarks(view: View) -> Iterator[tuple[range, _Look]]:
    """Two look the same if their lines do, and their links and forms lead to the same addresses."""
    for start, head in enumerate(view.lines):
        if head.document.frame.parent is None and head.key in view.addresses:
            inside = _below(view.lines, start)
            if len(inside) >= _MIN_LINES and all(line.document is head.document for line in inside):
                lines = tuple((line.depth - head.depth, line.head, bool(line.element), line.tail) for line in inside)
                yield range(start, start + len(inside)), (view.addresses[head.key], lines)


def _below(lines: list[Line], start: int) -> list[Line]:
    end = next((n for n in range(start + 1, len(lines)) if lines[n].depth <= lines[start].depth), len(lines))
    return lines[start:end]
