"""Reads a recording wherever it is: on its node, in its mirror while it sleeps, and at last in storage."""

import asyncio
import time
import zlib
from collections import OrderedDict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection

from cellwright_core.domains.recordings.repository import RecordingRow, find_recording, recording_lost
from cellwright_core.domains.sessions.repository import SessionRow, load_session, load_with_node
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.storage.base import CHUNK_BYTES, MissingObjectError
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.mirrored import InMirror, open_mirror
from cellwright_core.workflows.recordings.parts import MAX_PICTURE_BYTES, events_in, matching_events, no_such_file
from cellwright_plumbing.transport import BAD_NODE_REPLY
from cellwright_protocol.bundles import BundleIndex, Span
from cellwright_protocol.nodes import UNKNOWN_SESSION, SessionState
from cellwright_protocol.states import MAX_STATE_BYTES
from cellwright_wire.errors import CellwrightError, NotFoundError
from cellwright_wire.recordings import MAX_EVENT_PAGE_BYTES, RECORDING_PENDING, Event, EventQuery
from cellwright_wire.results import File

T = TypeVar("T")

_MAX_FILE_LIST_BYTES = 4 * 2**20
_TRANSIT_S = 10
_CACHED_INDEX_BYTES = 8 * 2**20

_indexes: OrderedDict[tuple[str, str], tuple[int, BundleIndex]] = OrderedDict()


@dataclass(frozen=True)
class OnNode:
    plane: Plane
    node: Node
    session_id: str

    async def events(self, query: EventQuery) -> list[Event]:
        """Up to `limit` of them, and fewer if they are large. None only if there are no more for now."""
        lines = await self._ask("POST", "events", query, max_bytes=2 * MAX_EVENT_PAGE_BYTES)
        return matching_events(lines, query)[: query.limit]

    async def picture(self, name: str) -> bytes | None:
        return await self._ask("GET", f"pictures/{name}", max_bytes=MAX_PICTURE_BYTES) or None

    async def state(self, name: str) -> bytes | None:
        return await self._ask("GET", f"states/{name}", max_bytes=MAX_STATE_BYTES) or None

    async def downloads(self) -> list[File]:
        return TypeAdapter(list[File]).validate_json(await self._ask("GET", "files", max_bytes=_MAX_FILE_LIST_BYTES))

    async def restrictions(self) -> list[str]:
        reply = await self.plane.nodes.call(self.node, "GET", f"/sessions/{self.session_id}", max_bytes=2**17)
        return SessionState.model_validate_json(reply).restrictions

    async def _ask(self, method: str, path: str, body: EventQuery | None = None, *, max_bytes: int) -> bytes:
        path = f"/sessions/{self.session_id}/recording/{path}"
        return await self.plane.nodes.call(self.node, method, path, body, max_bytes=max_bytes)


@dataclass(frozen=True)
class InStorage:
    plane: Plane
    row: RecordingRow
    index: BundleIndex

    async def events(self, query: EventQuery) -> list[Event]:
        return await events_in(self.index.events, partial(self._inflate_whole, max_bytes=MAX_EVENT_PAGE_BYTES), query)

    async def picture(self, name: str) -> bytes | None:
        span = self.index.pictures.get(name)
        return await self._inflate_whole(span, MAX_PICTURE_BYTES) if span else None

    async def state(self, name: str) -> bytes | None:
        if (span := self.index.states.get(name)) is None:
            return None
        return await self.plane.storage.read(self.row.private_key, span.offset, min(span.length, MAX_STATE_BYTES))

    async def downloads(self) -> list[File]:
        return [file for file, _ in self.index.files]

    async def restrictions(self) -> list[str]:
        return (await self.plane.db.read(load_session, self.row.session_id)).restrictions

    def download(self, file_id: str) -> tuple[File, AsyncIterator[bytes]]:
        for file, span in self.index.files:
            if file.id == file_id:
                return file, self._inflate(span._replace(size=file.size))
        raise no_such_file()

    async def _inflate(self, span: Span) -> AsyncIterator[bytes]:
        inflater, left = zlib.decompressobj(-zlib.MAX_WBITS), span.size
        async for chunk in self.plane.storage.stream(self.row.archive_key, span.offset, span.length):
            while left and (plain := inflater.decompress(chunk, min(left, CHUNK_BYTES))):
                chunk, left = inflater.unconsumed_tail, left - len(plain)
                yield plain
        if left:
            raise recording_lost()

    async def _inflate_whole(self, span: Span, max_bytes: int) -> bytes:
        if max(span.size, span.length) > max_bytes:
            raise BAD_NODE_REPLY("A part of this recording is larger than it may be.")
        return b"".join([chunk async for chunk in self._inflate(span)])


Source = OnNode | InMirror | InStorage


async def read_recording(plane: Plane, session: SessionRow, read: Callable[[Source], Awaitable[T]]) -> T:
    """Between its node and storage a recording can be read in neither, which is waited out."""
    deadline = time.monotonic() + _TRANSIT_S
    while True:
        row, session, node = await plane.db.read(_whereabouts, session.id)
        if row:
            row.require_kept()
        if row and row.status == "stored":
            try:
                return await read(await open_stored(plane, row))
            except MissingObjectError:
                raise recording_lost() from None
        if node:
            try:
                return await read(OnNode(plane, node, session.id))
            except NotFoundError as error:
                if not UNKNOWN_SESSION.matches(error):
                    raise
        elif session.mirror and session.status != "closed":
            with suppress(MissingObjectError):  # It has woken, and the mirror has moved on.
                return await read(await open_mirror(plane, session))
        if time.monotonic() > deadline:
            raise still_pending()
        await asyncio.sleep(0.05)


async def read_stored(plane: Plane, session: SessionRow) -> InStorage:
    """For what only storage serves. It waits a while for the pull."""

    async def stored(source: Source) -> InStorage:
        if isinstance(source, OnNode):
            raise UNKNOWN_SESSION("")
        if isinstance(source, InMirror):
            raise still_pending()
        return source

    return await read_recording(plane, session, stored)


async def open_stored(plane: Plane, row: RecordingRow) -> InStorage:
    assert row.ready
    key = (row.session_id, row.ready.sha256)
    with suppress(KeyError):
        _indexes.move_to_end(key)
        return InStorage(plane, row, _indexes[key][1])
    text = await plane.storage.read(row.private_key, row.ready.states_length, row.ready.index_length)
    index = await asyncio.to_thread(BundleIndex.model_validate_json, text)
    _indexes[key] = (max(len(text), 2**15), index)
    while len(_indexes) > 1 and sum(size for size, _ in _indexes.values()) > _CACHED_INDEX_BYTES:
        _indexes.popitem(last=False)
    return InStorage(plane, row, index)


def still_pending() -> CellwrightError:
    return RECORDING_PENDING("The recording is stored shortly after its session closes. Try again then.")


def _whereabouts(conn: Connection, session_id: str) -> tuple[RecordingRow | None, SessionRow, Node | None]:
    return find_recording(conn, session_id), *load_with_node(conn, session_id)
