"""A session's events, as a file of JSON lines."""

import asyncio
import itertools
import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import orjson

from cellwright_plumbing.append_file import AppendFile
from cellwright_protocol.bundles import EventRun, Span
from cellwright_wire.recordings import MAX_EVENT_BYTES, MAX_EVENT_PAGE_BYTES, EventQuery

_RUN_BYTES = 2**18
_KEPT_CHARS = 2000
_KEPT_ITEMS = 20
_MAX_NESTING = 64  # Readers' parsers have limits of their own.


class EventLog(AppendFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.types: list[str] = []
        """Of each event. An event's id is its position, counted from 1."""
        self._ends = array("Q", [0])
        self._grown = asyncio.Event()

    @property
    def closed(self) -> bool:
        return self.types[-1:] == ["closed"]

    def load(self) -> None:
        """Goes on from what an earlier process wrote, without a last line that it left unfinished."""
        with suppress(FileNotFoundError), self.path.open("r+b") as file:
            with suppress(ValueError):
                for line in itertools.takewhile(lambda line: line.endswith(b"\n"), file):
                    self._note(orjson.loads(line)["type"], len(line))
            self.size = file.truncate(self._ends[-1])

    def add(self, kind: str, data: dict[str, Any], at: datetime | None = None) -> int:
        """Returns the bytes that it took."""
        event: dict[str, Any] = {"id": len(self.types) + 1, "type": kind, "time": at or datetime.now(UTC), "data": data}
        line = b""
        for depth in (None, 4, 2, 1):
            event["data"] = data if depth is None else _shortened(data, depth) | {"truncated": True}
            with suppress(orjson.JSONEncodeError):
                line = orjson.dumps(event, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z)
                if len(line) <= MAX_EVENT_BYTES and _nesting(event["data"], line) < _MAX_NESTING:
                    break
        self.append(line)
        self._note(kind, len(line))
        self._grown.set()
        return len(line)

    async def read(self, query: EventQuery) -> bytes:
        after = query.after
        with suppress(TimeoutError):
            async with asyncio.timeout(query.wait_s):
                while self.types[-1:] not in (["closed"], ["slept"]) and not any(
                    map(query.wants, set(self.types[after:]))
                ):
                    after = max(after, len(self.types))
                    self._grown.clear()
                    await self._grown.wait()
        return await asyncio.to_thread(self._matching, query, after)

    def runs(self, offset: int = 0) -> Iterator[EventRun]:
        """The log from that offset on, in pieces that a reader can fetch at once. Their spans are into this file."""
        first = bisect_left(self._ends, offset)
        for last in range(first + 1, len(self._ends)):
            length = self._ends[last] - self._ends[first]
            if length >= _RUN_BYTES or last == len(self.types):
                types = sorted(set(self.types[first:last]))
                yield EventRun(last_id=last, types=types, span=Span(self._ends[first], length, length))
                first = last

    def _matching(self, query: EventQuery, after: int) -> bytes:
        found = bytearray()
        wanted = (at for at in range(after, len(self.types)) if query.wants(self.types[at]))
        for at in itertools.islice(wanted, query.limit):
            found += self.read_at(self._ends[at], self._ends[at + 1] - self._ends[at])
            if len(found) >= MAX_EVENT_PAGE_BYTES:
                break
        return bytes(found)

    def _note(self, kind: str, length: int) -> None:
        self._ends.append(self._ends[-1] + length)
        self.types.append(sys.intern(kind))


def _shortened(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return value[:_KEPT_CHARS]
    if isinstance(value, dict):
        items = itertools.islice(value.items(), _KEPT_ITEMS if depth else 0)
        return {name[:100]: _shortened(part, depth - 1) for name, part in items}
    if isinstance(value, list):
        return [_shortened(part, depth - 1) for part in value[: _KEPT_ITEMS if depth else 0]]
    return value


def _nesting(data: dict[str, Any], line: bytes) -> int:
    if line.count(b"{") + line.count(b"[") < _MAX_NESTING:
        return 0
    depth = 0
    level: list[Any] = [data]
    while level:
        parts = (part for value in level for part in (value.values() if isinstance(value, dict) else value))
        depth, level = depth + 1, [part for part in parts if isinstance(part, dict | list)]
    return depth
