"""Makes the bundle of a session that ended with no node to make it, from its mirror."""

import asyncio
from pathlib import Path

from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.allocation import spec_of
from cellwright_core.workflows.placements.checkpoints import mirror_chunks
from cellwright_protocol.bundles import Ready
from cellwright_protocol.nodes import Outcome
from cellwright_protocol.recording.bundle import Contents, write_bundle
from cellwright_protocol.recording.files import RecordingFiles
from cellwright_protocol.segments import SegmentReader, unpack


async def pack_mirror(plane: Plane, session: SessionRow, scratch: Path) -> Ready:
    """The bundle is left in `scratch`, at the sidecar's path."""
    assert session.end_reason
    assert session.ended_at
    reader, folder = SegmentReader(mirror_chunks(plane, session)), scratch / "session"
    files = await unpack(reader, folder, session.extent)
    await reader.at_end()
    recording = RecordingFiles(folder)
    await asyncio.to_thread(recording.load)
    outcome = Outcome(reason=session.end_reason, ended_at=session.ended_at, actions=session.actions or 0)
    downloads = [(file, folder / "files" / file.id) for file in files if file.kind == "download"]
    contents, name = Contents(spec_of(session), outcome, recording, downloads), f"{session.id}.bundle"
    contents.end_events()
    return await asyncio.to_thread(write_bundle, contents, scratch / name, name)
