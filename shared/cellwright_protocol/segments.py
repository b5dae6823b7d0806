"""Segments, by which a session's folder leaves its node, and reaches the next one.

Every file in the folder is only appended to, or written once. A segment is what they gained between two moments:

    8 bytes     the length of the head, big-endian
    the head    a `SegmentHead`, as JSON
    the logs    the new bytes of each, in the order of `LOGS`
    the files   each upload or download that was completed meanwhile, in the head's order

A session's segments, one after another, are its *mirror*.
"""

import asyncio
import os
from collections.abc import AsyncIterable, AsyncIterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple, Self

from pydantic import Field, NonNegativeInt, ValidationError, model_validator

from cellwright_protocol.bundles import MAX_BUNDLE_BYTES, MAX_INDEX_BYTES, EventRun
from cellwright_protocol.nodes import Counters
from cellwright_protocol.states import Restrictions
from cellwright_wire.actions import MAX_FILES
from cellwright_wire.base import Reply
from cellwright_wire.errors import ErrorCode
from cellwright_wire.ids import is_id
from cellwright_wire.results import File

BAD_SEGMENT = ErrorCode("bad_segment", 502)

LOGS = ("journal", "events.jsonl", "pictures", "states")
_PREFIX_BYTES = 8


class Extent(NamedTuple):
    """The length of each log."""

    journal: NonNegativeInt = 0
    events: NonNegativeInt = 0
    pictures: NonNegativeInt = 0
    states: NonNegativeInt = 0


class SegmentRequest(Reply):
    start: Extent


class SegmentHead(Reply):
    """It indexes what the segment adds, so that a mirror can be read where it is. Offsets are into the whole logs."""

    format: Literal[1] = 1
    start: Extent
    end: Extent
    files: list[File] = Field(max_length=MAX_FILES)
    events: list[EventRun]
    pictures: dict[str, tuple[NonNegativeInt, NonNegativeInt]]
    states: dict[str, tuple[NonNegativeInt, NonNegativeInt]]
    counters: Counters
    restrictions: Restrictions

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        """A node wrote it, and a file's id becomes a path on another node."""
        if not all(is_id(file.id) and file.size >= 0 for file in self.files):
            raise ValueError("a file has a bad id or size")
        if min(self.log_lengths) < 0 or self.body_length > MAX_BUNDLE_BYTES:
            raise ValueError("the logs have impossible lengths")
        return self

    @property
    def log_lengths(self) -> list[int]:
        return [end - start for start, end in zip(self.start, self.end, strict=True)]

    @property
    def body_length(self) -> int:
        return sum(self.log_lengths) + sum(file.size for file in self.files)


def with_length(text: bytes) -> bytes:
    return len(text).to_bytes(_PREFIX_BYTES) + text


class SegmentReader:
    def __init__(self, chunks: AsyncIterable[bytes]) -> None:
        self._chunks = aiter(chunks)
        self._held = b""

    async def at_end(self) -> bool:
        self._held = self._held or await anext(self._chunks, b"")
        return not self._held

    async def take(self, length: int) -> AsyncIterator[bytes]:
        while length:
            if await self.at_end():
                raise BAD_SEGMENT("A session's saved state is cut short.")
            chunk, self._held = self._held[:length], self._held[length:]
            length -= len(chunk)
            yield chunk

    async def text(self) -> bytes:
        """What `with_length` wrote."""
        length = int.from_bytes(b"".join([chunk async for chunk in self.take(_PREFIX_BYTES)]))
        if length > MAX_INDEX_BYTES:
            raise BAD_SEGMENT("A session's saved state has an index that is too large.")
        return b"".join([chunk async for chunk in self.take(length)])


def parse_head(text: bytes) -> SegmentHead:
    try:
        return SegmentHead.model_validate_json(text)
    except ValidationError:
        raise BAD_SEGMENT("A session's saved state has an index that cannot be read.") from None


async def unpack(reader: SegmentReader, folder: Path, end: Extent) -> list[File]:
    """Makes a session's folder from its whole mirror, which reaches `end`. Returns the files that it held."""
    reached, files = Extent(), {}
    (folder / "files").mkdir(parents=True)
    while reached != end:
        head = parse_head(await reader.text())
        if head.start != reached:
            raise BAD_SEGMENT("A part of a session's saved state is missing.")
        for name, length in zip(LOGS, head.log_lengths, strict=True):
            await _write(reader, folder / name, length, "ab")
        for file in head.files:
            await _write(reader, folder / "files" / file.id, file.size, "wb")
            files[file.id] = file
        reached = head.end
    return list(files.values())


async def _write(reader: SegmentReader, path: Path, length: int, mode: Literal["ab", "wb"]) -> None:
    with open(path, mode, opener=partial(os.open, mode=0o600)) as file:
        async for chunk in reader.take(length):
            if len(chunk) > 2**16:
                await asyncio.to_thread(file.write, chunk)
            else:
                file.write(chunk)
