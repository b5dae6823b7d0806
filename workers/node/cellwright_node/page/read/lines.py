"""A tab as snapshot lines: each frame's own, nested under its iframe."""

import asyncio
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.model.bridge import SnapshotLines, SnapshotOptions
from cellwright_node.page.model.frame_search import FRAME_ANSWERS_S, MAX_FRAME_DEPTH
from cellwright_node.page.model.frames import Document, RefusalError
from cellwright_node.page.model.refs import Refs

_MAX_INDENT = 24


class Zone(IntEnum):
    """Where a line is in relation to the screen. `injected/read/zones.ts` has the same numbers."""

    OVERLAY = 0
    SCREEN = 1
    AFTER = 2
    BEFORE = 3


@cache
def _indent(depth: int) -> str:
    return "  " * min(depth, _MAX_INDENT)


class Line(NamedTuple):
    document: Document
    key: int
    depth: int
    zone: int
    head: str
    element: int
    tail: str

    @property
    def size(self) -> int:
        """No less than its length once written, with its line break."""
        _, _, depth, _, head, element, tail = self
        return len(_indent(depth)) + len(head) + len(tail) + (18 if element else 3)

    def write(self, refs: Refs, room: int) -> str:
        document, _, depth, _, head, element, tail = self
        ref = f" [ref={refs.name(document, element)}]" if element else ""
        line = f"{_indent(depth)}- {head}{ref}{tail}"
        if len(line) <= room:
            return line
        head = head if len(head) <= room // 2 else head[: room // 2] + '…"'
        return f"- {head}{ref}{tail}"[: room - 1] + "…"


@dataclass
class Reading:
    lines: list[Line]
    title: str
    skipped_before: bool = False
    skipped_after: bool = False
    addresses: dict[int, int] = field(default_factory=dict)
    """By the key of each landmark around the page's own content: a digest of where its links and forms lead."""


async def read_lines(
    document: Document, options: SnapshotOptions, within: int | None = None, known: SnapshotLines | None = None
) -> Reading:
    """`known` is the document's own answer, if that has just been given."""
    reply = known or await document.script.snapshot(options, within)
    lines = [Line(document, *line) for line in reply["lines"]]
    reading = Reading(lines, reply["title"], reply["before"], reply["after"], dict(reply["addresses"]))
    if not document.frame.children or len(document.frame.lineage) >= MAX_FRAME_DEPTH:
        return reading
    frames = [line for line in reading.lines if line.element and line.head.startswith("iframe")]
    inner = dict(zip(frames, await asyncio.gather(*(_read_frame(line, options) for line in frames)), strict=True))
    joined = []
    for line in reading.lines:
        joined.append(line)
        if line.element and (framed := inner.get(line)):
            off_screen = line.zone > Zone.SCREEN
            joined += [
                child._replace(depth=child.depth + line.depth + 1, zone=line.zone if off_screen else child.zone)
                for child in framed.lines
            ]
            reading.skipped_before |= framed.skipped_before
            reading.skipped_after |= framed.skipped_after
    reading.lines = joined
    return reading


async def _read_frame(line: Line, options: SnapshotOptions) -> Reading | None:
    try:
        # An inner frame gives up first, so that it does not take the ones around it along.
        async with asyncio.timeout(FRAME_ANSWERS_S * (1 + 1 / len(line.document.frame.lineage))):
            frame = await line.document.child(line.element)
            return await read_lines(frame.document, options) if frame else None
    except (CdpError, RefusalError, TimeoutError):
        return Reading([Line(line.document, -line.key, 0, line.zone, "note", 0, ": this frame did not answer")], "")
