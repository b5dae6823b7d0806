"""Where a session's mirror is in storage. `cellwright_protocol/segments.py` says what it holds."""

from datetime import timedelta

from pydantic import BaseModel
from sqlalchemy import Connection

from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.storage.removal import REMOVE_PREFIX
from cellwright_core.infra.tasks.repository import add_task
from cellwright_protocol.segments import Extent

_MAX_MERGED_BYTES = 4 * 2**20
_READERS_FINISH = timedelta(minutes=2)


class Segment(BaseModel):
    id: str
    end: Extent
    size: int
    body_offset: int
    downloads: int
    rounds: int
    """How many checkpoints it stands for."""


def mirror_prefix(workspace_id: str, session_id: str) -> str:
    return f"{workspace_id}/sessions/{session_id}"


def segment_key(workspace_id: str, session_id: str, segment_id: str) -> str:
    return f"{mirror_prefix(workspace_id, session_id)}/{segment_id}/segment"


def extent_of(mirror: list[Segment]) -> Extent:
    return mirror[-1].end if mirror else Extent()


def segments_to_keep(mirror: list[Segment]) -> list[Segment]:
    """The next segment takes the place of the others, as a carry does in a binary counter.

    So a session with n checkpoints has about log n small segments, and each byte is stored about log n times.
    """
    kept, rounds = list(mirror), 1
    while kept and kept[-1].rounds <= rounds and kept[-1].size < _MAX_MERGED_BYTES:
        rounds += kept.pop().rounds
    return kept


def remove_segments(conn: Connection, workspace_id: str, session_id: str, segments: list[Segment]) -> None:
    for segment in segments:
        prefix = f"{mirror_prefix(workspace_id, session_id)}/{segment.id}"
        add_task(conn, REMOVE_PREFIX, prefix, not_before=now() + _READERS_FINISH)


def drop_mirror(conn: Connection, workspace_id: str, session_id: str) -> None:
    """For a closed session. It also takes what a replica stored and then died before it could say so."""
    mirrored = (sessions.c.id == session_id) & sessions.c.mirror.is_not(None)
    if conn.execute(sessions.update().where(mirrored).values(mirror=None)).rowcount:
        add_task(conn, REMOVE_PREFIX, mirror_prefix(workspace_id, session_id))
