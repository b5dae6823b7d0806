"""Brings a session's mirror up to date from its node, and reads it back. A node has no way to storage itself."""

from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import Connection

from cellwright_core.domains.sessions.mirrors import Segment, extent_of, remove_segments, segment_key, segments_to_keep
from cellwright_core.domains.sessions.repository import SessionRow, load_session, load_with_node, update_session
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.storage.base import CHUNK_BYTES
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.turns import turn
from cellwright_protocol.bundles import MAX_BUNDLE_BYTES
from cellwright_protocol.segments import (
    BAD_SEGMENT,
    SegmentHead,
    SegmentReader,
    SegmentRequest,
    parse_head,
    with_length,
)
from cellwright_wire.errors import NotFoundError
from cellwright_wire.ids import new_id


@dataclass(frozen=True)
class Checkpoint:
    """A segment that is in storage, but is not the session's until it is committed."""

    mirror: list[Segment]
    """With that segment last."""
    head: SegmentHead


async def checkpoint(plane: Plane, session_id: str) -> SessionRow:
    """For a running session. Returns its row, whose placement may have ended instead."""
    async with turn(plane, session_id):
        row, node = await plane.db.read(load_with_node, session_id)
        if row.status == "running" and node:
            with suppress(NotFoundError):  # It has ended on its node.
                return await plane.db.write(_commit, row, await fetch_checkpoint(plane, row, node))
        return row


async def fetch_checkpoint(plane: Plane, row: SessionRow, node: Node) -> Checkpoint:
    kept, segment_id = segments_to_keep(row.segments), new_id("seg")
    wanted, path = SegmentRequest(start=extent_of(kept)), f"/sessions/{row.id}/segment"
    async with plane.nodes.stream(node, "POST", path, wanted, headers=row.headers, read_bufsize=CHUNK_BYTES) as reply:
        reader = SegmentReader(reply.content.iter_any())
        head = parse_head(text := await reader.text())
        if head.start != wanted.start or any(new < old for new, old in zip(head.end, row.extent, strict=True)):
            raise BAD_SEGMENT("The node's copy of this session does not go on from the saved one.")
        if sum(segment.size for segment in kept) + head.body_length > MAX_BUNDLE_BYTES:
            raise BAD_SEGMENT("The node's copy of this session is larger than one can be.")
        prefix = with_length(text)

        async def chunks() -> AsyncIterator[bytes]:
            yield prefix
            async for chunk in reader.take(head.body_length):
                yield chunk

        await plane.storage.put(segment_key(row.workspace_id, row.id, segment_id), chunks())
    segment = Segment(
        id=segment_id,
        end=head.end,
        size=len(prefix) + head.body_length,
        body_offset=len(prefix),
        downloads=sum(file.kind == "download" for file in head.files),
        rounds=1 + sum(segment.rounds for segment in row.segments[len(kept) :]),
    )
    return Checkpoint([*kept, segment], head)


def commit_checkpoint(conn: Connection, row: SessionRow, new: Checkpoint) -> SessionRow | None:
    """None if the session has moved on from `row`, which the checkpoint was fetched for."""
    current = load_session(conn, row.id, lock=True)
    if (current.status, current.placement, current.mirror) != ("running", row.placement, row.mirror):
        remove_segments(conn, row.workspace_id, row.id, new.mirror[-1:])
        return None
    remove_segments(conn, row.workspace_id, row.id, row.segments[len(new.mirror) - 1 :])
    restrictions = sorted({*current.restrictions, *new.head.restrictions})
    return update_session(conn, current, mirror=new.mirror, restrictions=restrictions, **new.head.counters.model_dump())


async def mirror_chunks(plane: Plane, row: SessionRow) -> AsyncIterator[bytes]:
    for segment in row.segments:
        async for chunk in plane.storage.stream(segment_key(row.workspace_id, row.id, segment.id), 0, segment.size):
            yield chunk


def _commit(conn: Connection, row: SessionRow, new: Checkpoint) -> SessionRow:
    return commit_checkpoint(conn, row, new) or load_session(conn, row.id)
