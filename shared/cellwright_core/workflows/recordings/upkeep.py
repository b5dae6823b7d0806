"""Periodic work: retention, and squaring spools, objects and the index with each other."""

from collections.abc import Awaitable, Callable
from datetime import timedelta

import structlog
from sqlalchemy import Connection, select

from cellwright_core.domains.billing.limits import limits_of
from cellwright_core.domains.nodes.repository import known_nodes
from cellwright_core.domains.profiles.repository import profiles_of, request_label
from cellwright_core.domains.recordings.labels import label_recording
from cellwright_core.domains.recordings.repository import RecordingRow, claim_bundles, delete_recording, find_recording
from cellwright_core.domains.recordings.tables import recordings
from cellwright_core.domains.sessions.mirrors import mirror_prefix
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.workspaces.repository import get_workspace
from cellwright_core.domains.workspaces.tables import workspaces
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.storage.labels import label_key, revocations_prefix
from cellwright_core.infra.storage.removal import prefixes_to_remove
from cellwright_core.plane import Plane
from cellwright_plumbing.background import log_failure
from cellwright_protocol.bundles import Ready, SpoolListing

log = structlog.get_logger()

UNINDEXED_GRACE = timedelta(hours=24)
"""An object is written before its row, so a young one with no row may yet get one."""
_BATCH = 200


async def reconcile_spools(plane: Plane) -> None:
    for node, _ in await plane.db.read(known_nodes):
        try:
            listing = SpoolListing.model_validate_json(await plane.nodes.call(node, "GET", "/spool", max_bytes=2**17))
        except Exception as error:
            log_failure(f"listing the spool of {node.id}", error)
            continue
        if listing.session_ids:
            await plane.db.write(claim_bundles, node.id, listing.session_ids)


async def apply_retention(plane: Plane) -> None:
    await _in_each_workspace(plane, expire_recordings)


async def reconcile_objects(plane: Plane) -> None:
    """It deletes nothing. An object that this database does not know may be one that a newer database does."""
    await _in_each_workspace(plane, reconcile_workspace)


async def expire_recordings(plane: Plane, workspace_id: str) -> None:
    while expired := await plane.db.read(_expired, workspace_id):
        for session_id in expired:
            await plane.db.write(delete_recording, session_id)


async def reconcile_workspace(plane: Plane, workspace_id: str) -> None:
    listed = {found.key: found for found in await plane.storage.objects(f"{workspace_id}/")}
    known = {revocations_prefix(workspace_id), *await plane.db.read(prefixes_to_remove, workspace_id)}
    known |= await plane.db.read(_mirror_prefixes, workspace_id)
    for profile in await plane.db.read(profiles_of, workspace_id):
        known.add(profile.prefix)
        if profile.version and profile.key(profile.version) in listed and label_key(profile.prefix) not in listed:
            await plane.db.write(request_label, profile)
    for row in await plane.db.read(_kept, workspace_id):
        known.add(row.prefix)
        if row.ready and row.status != "pending":
            # A listing that lacks an object proves nothing, so each is asked for by name.
            sizes = {key: listed[key].size if key in listed else await plane.storage.size(key) for key in row.objects}
            if (status := "stored" if sizes == row.objects else "lost") != row.status:
                log.warning("a recording's objects went or came back", session=row.session_id, status=status)
                await plane.db.write(_change_status, row, status)
            if status == "stored" and label_key(row.prefix) not in listed:
                await _add_label(plane, row, row.ready)
    old = (key for key, found in listed.items() if found.written_at < now() - UNINDEXED_GRACE)
    if unknown := sorted({"/".join(key.split("/")[:3]) for key in old} - known):
        log.warning(
            "storage has objects that nothing refers to, and keeps them", count=len(unknown), first=unknown[:10]
        )


async def _add_label(plane: Plane, row: RecordingRow, ready: Ready) -> None:
    await label_recording(plane.db, plane.storage, plane.signer, row, ready)
    current = await plane.db.read(find_recording, row.session_id)
    if current is None or current.status == "deleted":
        await plane.storage.delete(label_key(row.prefix))


async def _in_each_workspace(plane: Plane, work: Callable[[Plane, str], Awaitable[None]]) -> None:
    for workspace_id in await plane.db.read(lambda conn: conn.scalars(select(workspaces.c.id)).all()):
        try:
            await work(plane, workspace_id)
        except Exception as error:
            log_failure(f"{work.__name__} for {workspace_id}", error)


def _expired(conn: Connection, workspace_id: str) -> list[str]:
    days = limits_of(conn, get_workspace(conn, workspace_id)).retention_days
    query = select(recordings.c.session_id).where(
        recordings.c.workspace_id == workspace_id,
        recordings.c.status.in_(["pending", "stored", "lost"]),
        recordings.c.ended_at < now() - timedelta(days=days),
    )
    return list(conn.scalars(query.limit(_BATCH)))


def _kept(conn: Connection, workspace_id: str) -> list[RecordingRow]:
    kept = recordings.c.status.in_(["pending", "stored", "lost"])
    rows = conn.execute(select(recordings).where(recordings.c.workspace_id == workspace_id, kept)).mappings()
    return [RecordingRow.model_validate(row) for row in rows]


def _mirror_prefixes(conn: Connection, workspace_id: str) -> set[str]:
    mirrored = select(sessions.c.id).where(sessions.c.workspace_id == workspace_id, sessions.c.mirror.is_not(None))
    return {mirror_prefix(workspace_id, session_id) for session_id in conn.scalars(mirrored)}


def _change_status(conn: Connection, row: RecordingRow, status: str) -> None:
    unchanged = (recordings.c.session_id == row.session_id) & (recordings.c.status == row.status)
    conn.execute(recordings.update().where(unchanged).values(status=status))
