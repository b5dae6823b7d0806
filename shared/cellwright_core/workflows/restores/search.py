"""Searches storage for what a restored database has missed. It only reads there."""

from collections.abc import Awaitable, Callable, Sequence

import structlog
from sqlalchemy import Connection, select

from cellwright_core.domains.workspaces.tables import workspaces
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.storage.base import Storage
from cellwright_core.plane import Plane
from cellwright_core.workflows.restores.findings import Findings
from cellwright_core.workflows.restores.profiles import find_profiles
from cellwright_core.workflows.restores.recordings import find_recordings
from cellwright_core.workflows.restores.revocations import find_revocations
from cellwright_plumbing.tokens import Signer

log = structlog.get_logger()

Finder = Callable[[Database, Storage, Signer, str], Awaitable[Findings]]

_EVERYTHING = (find_revocations, find_profiles, find_recordings)


async def search_storage(
    db: Database, storage: Storage, signer: Signer, finders: Sequence[Finder] = _EVERYTHING
) -> Findings:
    findings = Findings()
    for workspace_id in await db.read(workspaces_in_use):
        for find in finders:
            findings += await find(db, storage, signer, workspace_id)
    return findings


async def follow_profiles(plane: Plane) -> None:
    """A live system removes a version two minutes after it has saved the next, so a copy must keep up."""
    await _search_if_copy(plane, find_profiles)


async def follow_revocations(plane: Plane) -> None:
    await _search_if_copy(plane, find_revocations)


async def follow_recordings(plane: Plane) -> None:
    await _search_if_copy(plane, find_recordings)


def workspaces_in_use(conn: Connection) -> list[str]:
    return list(conn.scalars(select(workspaces.c.id).where(workspaces.c.deleted_at.is_(None))))


async def _search_if_copy(plane: Plane, find: Finder) -> None:
    if await plane.pending_restore():
        findings = await search_storage(plane.db, plane.storage, plane.signer, [find])
        if findings["newer profile"] or findings["newer recording"]:
            log.info("the restored copy found newer objects", found=dict(findings))
