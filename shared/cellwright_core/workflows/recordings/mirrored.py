"""Reads what has been recorded of a session that has no node, from its mirror, without waking it."""

import asyncio
from bisect import bisect_right
from collections import OrderedDict
from collections.abc import AsyncIterator
from dataclasses import dataclass

from cellwright_core.domains.sessions.mirrors import Segment, segment_key
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.parts import MAX_PICTURE_BYTES, events_in, no_such_file
from cellwright_plumbing.transport import BAD_NODE_REPLY
from cellwright_protocol.bundles import Span
from cellwright_protocol.segments import Extent, SegmentHead, SegmentReader, parse_head
from cellwright_protocol.states import MAX_STATE_BYTES
from cellwright_wire.recordings import MAX_EVENT_PAGE_BYTES, Event, EventQuery
from cellwright_wire.results import File

_CACHED_HEAD_BYTES = 8 * 2**20

_heads: OrderedDict[str, tuple[int, SegmentHead]] = OrderedDict()


@dataclass(frozen=True)
class InMirror:
    plane: Plane
    session: SessionRow
    heads: list[SegmentHead]

    async def events(self, query: EventQuery) -> list[Event]:
        async def read(span: Span) -> bytes:
            return await self._read("events", span.offset, span.length, MAX_EVENT_PAGE_BYTES)

        return await events_in([run for head in self.heads for run in head.events], read, query)

    async def picture(self, name: str) -> bytes | None:
        span = next((head.pictures[name] for head in reversed(self.heads) if name in head.pictures), None)
        return await self._read("pictures", *span, MAX_PICTURE_BYTES) if span else None

    async def state(self, name: str) -> bytes | None:
        span = next((head.states[name] for head in reversed(self.heads) if name in head.states), None)
        return await self._read("states", *span, MAX_STATE_BYTES) if span else None

    @property
    def files(self) -> list[File]:
        return list({file.id: file for head in self.heads for file in head.files}.values())

    async def downloads(self) -> list[File]:
        return [file for file in self.files if file.kind == "download"]

    async def restrictions(self) -> list[str]:
        return self.session.restrictions

    def download(self, file_id: str) -> tuple[File, AsyncIterator[bytes]]:
        for segment, head in zip(self.session.segments, self.heads, strict=True):
            offset = segment.body_offset + sum(head.log_lengths)
            for file in head.files:
                if file.id == file_id:
                    return file, self.plane.storage.stream(_key(self.session, segment), offset, file.size)
                offset += file.size
        raise no_such_file()

    async def _read(self, log: str, offset: int, length: int, max_bytes: int) -> bytes:
        """No entry of a log is split between two segments."""
        place = Extent._fields.index(log)
        number = bisect_right(self.heads, offset, key=lambda head: head.end[place])
        if number == len(self.heads) or offset + length > self.heads[number].end[place] or length > max_bytes:
            raise BAD_NODE_REPLY("A part of this recording is not where its index says.")
        segment, head = self.session.segments[number], self.heads[number]
        start = segment.body_offset + sum(head.log_lengths[:place]) + offset - head.start[place]
        return await self.plane.storage.read(_key(self.session, segment), start, length)


async def open_mirror(plane: Plane, session: SessionRow) -> InMirror:
    return InMirror(plane, session, await asyncio.gather(*(_head(plane, session, one) for one in session.segments)))


async def _head(plane: Plane, session: SessionRow, segment: Segment) -> SegmentHead:
    if cached := _heads.get(segment.id):
        _heads.move_to_end(segment.id)
        return cached[1]
    reader = SegmentReader(plane.storage.stream(_key(session, segment), 0, segment.body_offset))
    text = await reader.text()
    await reader.at_end()  # So that the stream is closed.
    head = await asyncio.to_thread(parse_head, text)
    _heads[segment.id] = (max(len(text), 2**13), head)
    while len(_heads) > 1 and sum(size for size, _ in _heads.values()) > _CACHED_HEAD_BYTES:
        _heads.popitem(last=False)
    return head


def _key(session: SessionRow, segment: Segment) -> str:
    return segment_key(session.workspace_id, session.id, segment.id)
