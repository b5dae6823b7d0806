"""A recording as a whole: its status, its downloads, and its deletion."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from sqlalchemy import Connection

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.recordings import repository
from cellwright_core.domains.recordings.repository import RecordingRow, recording_lost, require_recorded
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.usage.repository import meter_download
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.sources import still_pending
from cellwright_wire.errors import CONFLICT, NOT_FOUND
from cellwright_wire.recordings import VIDEO_FAILED, VIDEO_PENDING, Recording


@dataclass(frozen=True)
class Download:
    filename: str
    media_type: str
    size: int
    source: str | AsyncIterator[bytes]
    """A URL to send the caller to, or else the bytes."""


def describe_recording(conn: Connection, session: SessionRow) -> Recording:
    require_recorded(session)
    if (row := repository.find_recording(conn, session.id)) is None:
        return Recording(session_id=session.id, status="recording")
    size = row.ready.archive_length if row.ready else None
    return Recording(session_id=session.id, status=row.status, size=size, video=row.video)


def delete_recording(conn: Connection, caller: Caller, session: SessionRow) -> None:
    if session.status != "closed":
        raise CONFLICT("This session is still running. Close it first.")
    if repository.delete_recording(conn, session.id):
        record(conn, caller, "recording.deleted", session.id)


async def download_archive(plane: Plane, caller: Caller, session: SessionRow) -> Download:
    row = await _kept(plane, session)
    if row.status != "stored" or row.ready is None:
        raise still_pending()
    size = row.ready.archive_length
    return await _download(plane, caller, row.archive_key, size, f"{session.id}.tar.gz", "application/gzip")


async def download_video(plane: Plane, caller: Caller, session: SessionRow) -> Download:
    row = await _kept(plane, session)
    if row.video is None:
        raise NOT_FOUND("No video of this session has been asked for. POST to this path first.")
    if row.video == "pending":
        raise VIDEO_PENDING("The video is being made. Try again shortly.")
    if row.video_size is None:
        raise VIDEO_FAILED("No video could be made. The session may have drawn nothing: see its /frames.")
    return await _download(plane, caller, row.video_key, row.video_size, f"{session.id}.mp4", "video/mp4")


async def _kept(plane: Plane, session: SessionRow) -> RecordingRow:
    require_recorded(session)
    if (row := await plane.db.read(repository.find_recording, session.id)) is None:
        raise still_pending()
    row.require_kept()
    return row


async def _download(plane: Plane, caller: Caller, key: str, size: int, filename: str, media_type: str) -> Download:
    if await plane.storage.size(key) != size:
        raise recording_lost()
    source = await plane.storage.link(key, filename, media_type) or plane.storage.stream(key, 0, size)
    await plane.db.write_unsynced(meter_download, caller, size)
    return Download(filename, media_type, size, source)
