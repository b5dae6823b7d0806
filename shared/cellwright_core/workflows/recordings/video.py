"""Turns a recording's frames into an MP4, on request."""

import asyncio
import io
import tempfile
from datetime import datetime, timedelta
from fractions import Fraction

import structlog
from sqlalchemy import Connection

from cellwright_core.domains.recordings.repository import RecordingRow, find_recording, update_recording
from cellwright_core.domains.usage.repository import meter_stored_bytes
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.pull import chunks_of
from cellwright_core.workflows.recordings.sources import InStorage, open_stored, still_pending
from cellwright_wire.errors import UnavailableError
from cellwright_wire.recordings import EventQuery

log = structlog.get_logger()

RENDER_VIDEO = TaskKind("render_video", "recordings")

_MAX_SIDE = 2048
_LAST_FRAME_MS = 1000


def request_video(conn: Connection, session_id: str) -> RecordingRow:
    row = find_recording(conn, session_id, lock=True)
    if row is None:
        raise still_pending()
    row.require_kept()
    if row.video in (None, "failed"):
        row.video = "pending"
        update_recording(conn, session_id, video=row.video)
        add_task(conn, RENDER_VIDEO, session_id)
    return row


async def render_video(plane: Plane, session_id: str) -> datetime | None:
    row = await plane.db.read(find_recording, session_id)
    if row is None or row.video != "pending":
        return None
    if row.status == "pending":
        return now() + timedelta(seconds=0.5)
    size = None
    with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
        try:
            row.require_kept()
            await _encode(await open_stored(plane, row), file.name)
            await plane.storage.put(row.video_key, chunks_of(file))
            size = file.tell()
        except UnavailableError:
            raise
        except Exception as error:  # The frames came from a hostile browser, and another try would meet the same.
            log.warning("no video made", session=session_id, error=repr(error))
    if not await plane.db.write(_finish, session_id, size):
        await plane.storage.delete(row.video_key)
    return None


async def _encode(source: InStorage, path: str) -> None:
    encoder = await asyncio.to_thread(_Encoder, path)
    query, started_at = EventQuery(types=["frame"]), None
    try:
        while events := await source.events(query):
            for event in events:
                started_at = started_at or event.time
                if jpeg := await source.picture(f"frames/{event.data['number']}"):
                    await asyncio.to_thread(encoder.add, jpeg, (event.time - started_at) // timedelta(milliseconds=1))
            query.after = events[-1].id
        await asyncio.to_thread(encoder.finish)
    finally:
        await asyncio.to_thread(encoder.container.close)


class _Encoder:
    """Frames keep their own times, so a page that stood still costs nothing."""

    def __init__(self, path: str) -> None:
        import av

        self.container = av.open(path, "w", options={"movflags": "+faststart"})
        self._stream = self.container.add_stream("libx264", options={"preset": "veryfast", "bf": "0", "threads": "1"})
        self._stream.codec_context.time_base = Fraction(1, 1000)
        self._stream.pix_fmt = "yuv420p"
        self._last: tuple[bytes, int] | None = None

    def add(self, jpeg: bytes, at_ms: int) -> None:
        import av
        from PIL import Image, ImageOps

        image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
        if max(image.size) > _MAX_SIDE:
            raise ValueError("a frame is larger than any that we record")
        if self._last is None:  # H.264 needs even sides.
            self._stream.width, self._stream.height = (side + side % 2 for side in image.size)
        else:
            at_ms = max(at_ms, self._last[1] + 1)
        fitted = ImageOps.pad(image.convert("RGB"), (self._stream.width, self._stream.height))
        frame = av.VideoFrame.from_image(fitted)  # type: ignore[no-untyped-call]
        frame.pts, frame.time_base = at_ms, Fraction(1, 1000)
        self.container.mux(self._stream.encode(frame))
        self._last = (jpeg, at_ms)

    def finish(self) -> None:
        if self._last is None:
            raise ValueError("the recording has no frames")
        self.add(self._last[0], self._last[1] + _LAST_FRAME_MS)
        self.container.mux(self._stream.encode())


def _finish(conn: Connection, session_id: str, size: int | None) -> bool:
    """False if the recording was deleted meanwhile."""
    row = find_recording(conn, session_id, lock=True)
    if row and row.video == "pending":
        update_recording(conn, session_id, video="ready" if size else "failed", video_size=size)
        if size:
            meter_stored_bytes(conn, row.workspace_id, size)
    return row is not None and row.status != "deleted"
