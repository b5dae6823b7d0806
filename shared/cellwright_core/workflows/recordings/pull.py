"""Takes a bundle from its node: stream, verify, store, index, and only then ACK. Any step may be cut off."""

import asyncio
import hashlib
import tempfile
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import IO

import structlog
from sqlalchemy import Connection, select

from cellwright_core.domains.nodes.repository import find_node
from cellwright_core.domains.recordings.labels import label_recording
from cellwright_core.domains.recordings.repository import RecordingRow, find_recording, update_recording
from cellwright_core.domains.recordings.tables import recordings
from cellwright_core.domains.sessions.mirrors import drop_mirror
from cellwright_core.domains.sessions.repository import load_session
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.usage.repository import meter_stored_bytes
from cellwright_core.domains.webhooks.outbox import emit
from cellwright_core.infra.database.restores import was_missed
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.storage.base import CHUNK_BYTES, MissingObjectError
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.packing import pack_mirror
from cellwright_protocol.bundles import UNKNOWN_BUNDLE, Ack, Ready
from cellwright_wire.errors import CellwrightError, ErrorCode, NotFoundError
from cellwright_wire.ids import first_id_at, time_of

log = structlog.get_logger()

BUNDLE_CORRUPT = ErrorCode("bundle_corrupt", 502)


async def pull_recording(plane: Plane, subject: str) -> None:
    node_id, session_id = subject.split("/")
    node, row, live = await plane.db.read(_look_up, node_id, session_id)
    if live:
        return
    if node is None:  # If it returns, its heartbeat names the bundle.
        await _make_do_with_mirror(plane, row)
        return
    if row is None and await plane.db.read(_is_of_another_database, session_id):
        log.warning("a recording that the restored database lacks stays on its node", node=node_id, session=session_id)
        return
    path = f"/spool/{session_id}"
    try:
        ready = Ready.model_validate_json(await plane.nodes.call(node, "POST", f"{path}/publish", max_bytes=4096))
    except CellwrightError as error:
        if not UNKNOWN_BUNDLE.matches(error):
            raise
        await _make_do_with_mirror(plane, row)
        return
    is_stored = row and row.status == "stored" and row.ready == ready and await _all_there(plane, row)
    if row and row.status != "deleted" and not is_stored:
        try:
            async with plane.nodes.stream(node, "GET", path, auto_decompress=False, read_bufsize=CHUNK_BYTES) as reply:
                await _store(plane, row, ready, reply.content.iter_chunked(CHUNK_BYTES))
        except CellwrightError as error:
            if BUNDLE_CORRUPT.matches(error):
                with suppress(CellwrightError):  # The node quarantines it, if the fault is on its disk.
                    await plane.nodes.call(node, "POST", f"{path}/check", max_bytes=0)
            raise
    await plane.nodes.call(node, "POST", f"{path}/ack", Ack(length=ready.length, sha256=ready.sha256), max_bytes=0)


async def _make_do_with_mirror(plane: Plane, row: RecordingRow | None) -> None:
    """For a session that was closed in its sleep, the mirror is whole. For one that was lost, it is what is left."""
    if row is None or row.status != "pending":
        return
    if (session := await plane.db.read(load_session, row.session_id)).mirror:
        with suppress(MissingObjectError), tempfile.TemporaryDirectory() as scratch:
            ready = await pack_mirror(plane, session, Path(scratch))
            with (Path(scratch) / ready.path).open("rb") as bundle:
                await _store(plane, row, ready, chunks_of(bundle))
            return
    await plane.db.write(_mark_lost, row)


async def _store(plane: Plane, row: RecordingRow, ready: Ready, bundle: AsyncIterable[bytes]) -> None:
    with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as private:
        await plane.storage.put(row.archive_key, _verified_archive(bundle, ready, private))
        private.seek(0)
        await plane.storage.put(row.private_key, chunks_of(private))
    with suppress(NotFoundError):  # Its workspace was deleted meanwhile.
        await label_recording(plane.db, plane.storage, plane.signer, row, ready)
    if not await plane.db.write(_mark_stored, row.session_id, ready):
        await plane.storage.delete_all(f"{row.prefix}/")


async def _verified_archive(bundle: AsyncIterable[bytes], ready: Ready, private: IO[bytes]) -> AsyncIterator[bytes]:
    """Yields the archive and sets the rest aside. It raises at the end, unless the whole matches its sidecar."""
    digest, received = hashlib.sha256(), 0

    def take(chunk: bytes, in_archive: int) -> None:
        digest.update(chunk)
        private.write(chunk[in_archive:])

    async for chunk in bundle:
        in_archive = max(0, ready.archive_length - received)
        received += len(chunk)
        if received > ready.length:
            break
        await asyncio.to_thread(take, chunk, in_archive)
        if in_archive:
            yield chunk[:in_archive]
    if (received, digest.hexdigest()) != (ready.length, ready.sha256):
        raise BUNDLE_CORRUPT(f"The bundle of {ready.session_id} does not have its sidecar's length and checksum.")


async def chunks_of(file: IO[bytes]) -> AsyncIterator[bytes]:
    while chunk := await asyncio.to_thread(file.read, CHUNK_BYTES):
        yield chunk


async def _all_there(plane: Plane, row: RecordingRow) -> bool:
    return {key: await plane.storage.size(key) for key in row.objects} == row.objects


def _look_up(conn: Connection, node_id: str, session_id: str) -> tuple[Node | None, RecordingRow | None, bool]:
    """A bundle that is not of one of this node's own sessions has no row, and is discarded."""
    status = conn.scalar(select(sessions.c.status).where(sessions.c.id == session_id, sessions.c.node_id == node_id))
    row = find_recording(conn, session_id) if status else None
    # With a session but no row, the node's next report of the bundle makes one.
    return find_node(conn, node_id), row, status is not None and row is None


def _is_of_another_database(conn: Connection, session_id: str) -> bool:
    possible = session_id.startswith("ses_") and session_id < first_id_at("ses", now())  # A node chose the id.
    return possible and was_missed(conn, time_of(session_id))


def _mark_lost(conn: Connection, row: RecordingRow) -> None:
    log.warning("recording lost", session=row.session_id)
    still_pending = (recordings.c.session_id == row.session_id) & (recordings.c.status == "pending")
    conn.execute(recordings.update().where(still_pending).values(status="lost"))


def _mark_stored(conn: Connection, session_id: str, ready: Ready) -> bool:
    """False if the recording, or its workspace, was deleted meanwhile."""
    row = find_recording(conn, session_id, lock=True)
    if row is None or row.status == "deleted":
        return False
    update_recording(conn, session_id, status="stored", ready=ready.model_dump())
    if change := ready.length - (row.ready.length if row.ready else 0):
        meter_stored_bytes(conn, row.workspace_id, change)
    session = load_session(conn, session_id)
    if session.mirror:
        drop_mirror(conn, row.workspace_id, session_id)
    if row.ready is None and (options := session.options).record:
        data = {"session_id": session_id, "size": ready.archive_length, "metadata": options.metadata}
        emit(conn, row.workspace_id, "recording.ready", data)
    return True
