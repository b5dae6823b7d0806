"""What a caller does to a profile without a session: import, export and delete it."""

import asyncio

from sqlalchemy import Connection

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.profiles import repository
from cellwright_core.domains.profiles.playwright import (
    from_storage_state,
    left_out_of,
    merged,
    parse_logins,
    to_storage_state,
)
from cellwright_core.domains.profiles.repository import ProfileRow, Version
from cellwright_core.domains.profiles.service import load_state, store_state
from cellwright_core.domains.usage.repository import meter_download
from cellwright_core.infra.database.schema import now
from cellwright_core.plane import Plane
from cellwright_core.workflows.sessions.close import await_save
from cellwright_wire.errors import CONFLICT, ConflictError, NotFoundError
from cellwright_wire.profiles import ImportedProfile, Profile


async def import_state(plane: Plane, caller: Caller, name: str, file: bytes, *, merge: bool) -> ImportedProfile:
    parsed = await asyncio.to_thread(parse_logins, file)
    state = await asyncio.to_thread(from_storage_state, parsed)
    await await_save(plane, caller.workspace_id, name)
    profile = await plane.db.write(repository.ensure_profile, caller.workspace_id, name)
    profile.require_free()
    new = await store_state(
        plane.storage,
        plane.secrets,
        profile,
        merged(await load_state(plane.storage, plane.secrets, profile), state) if merge else state,
    )
    try:
        imported = await plane.db.write(_commit_import, caller, profile, new, merge)
    except (ConflictError, NotFoundError):
        await plane.storage.delete(profile.key(new.version))
        raise
    return ImportedProfile(**imported.model_dump(), left_out=left_out_of(parsed))


async def export_state(plane: Plane, caller: Caller, name: str) -> bytes:
    await await_save(plane, caller.workspace_id, name)
    profile = await plane.db.read(repository.get_profile, caller.workspace_id, name)
    file = await asyncio.to_thread(to_storage_state, await load_state(plane.storage, plane.secrets, profile))

    def account(conn: Connection) -> None:
        record(conn, caller, "profile.exported", profile.id, {"name": profile.name})
        meter_download(conn, caller, len(file))

    await plane.db.write(account)
    return file


async def delete_profile(plane: Plane, caller: Caller, name: str) -> None:
    def delete(conn: Connection) -> None:
        profile = repository.delete_profile(conn, caller.workspace_id, name)
        record(conn, caller, "profile.deleted", profile.id, {"name": profile.name})

    await await_save(plane, caller.workspace_id, name)
    await plane.db.write(delete)


def _commit_import(conn: Connection, caller: Caller, before: ProfileRow, new: Version, merge: bool) -> Profile:
    profile = repository.get_profile(conn, caller.workspace_id, before.id, lock=True)
    profile.require_free()
    if merge and profile.version != before.version:
        raise CONFLICT("The profile was saved while this import was merged into it. Send it again.")
    repository.commit_version(conn, profile, new, now())
    record(conn, caller, "profile.imported", profile.id, {"name": profile.name, "merge": merge})
    return repository.get_profile(conn, caller.workspace_id, profile.id).describe()
