"""Storing, replacing and deleting a workspace's extensions."""

import asyncio
from datetime import datetime, timedelta

from sqlalchemy import Connection, String, cast, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.extensions.archives import read_archive
from cellwright_core.domains.extensions.repository import ExtensionRow, count_and_bytes, get_extension
from cellwright_core.domains.extensions.tables import extensions
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.storage.base import MissingObjectError
from cellwright_core.infra.storage.removal import REMOVE_PREFIX, cancel_removal
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_core.plane import Plane
from cellwright_wire.errors import CONFLICT, NOT_FOUND
from cellwright_wire.extensions import MAX_IN_A_WORKSPACE, MAX_WORKSPACE_BYTES, Extension
from cellwright_wire.ids import new_id

FORGET_EXTENSION = TaskKind("forget_extension")

_GRACE = timedelta(minutes=10)
"""For an upload or a session's start that is under way."""


async def upload_extension(
    plane: Plane, caller: Caller, file: bytes, file_name: str | None = None, *, replacing: str | None = None
) -> Extension:
    before = await plane.db.read(get_extension, caller.workspace_id, replacing) if replacing else None
    extension_id, moment = before.id if before else new_id("ext"), now()
    archive = await asyncio.to_thread(read_archive, file, extension_id.encode())
    row = ExtensionRow(
        id=extension_id,
        workspace_id=caller.workspace_id,
        upload_id=new_id("upl"),
        name=archive.name,
        version=archive.version,
        chromium_id=archive.chromium_id,
        file_name="".join(filter(str.isprintable, (file_name or "")[:200])) or None,
        size=len(archive.zip),
        created_at=before.created_at if before else moment,
        updated_at=moment,
    )
    # The object goes again unless its row is written.
    await plane.db.write(add_task, REMOVE_PREFIX, row.prefix, not_before=moment + _GRACE)
    await plane.storage.put_bytes(row.key, await plane.secrets.seal(row.workspace_id, row.id, archive.zip))
    await plane.db.write(_commit, caller, row, replacing is not None)
    return row.public


async def load_archive(plane: Plane, row: ExtensionRow) -> bytes:
    try:
        if (size := await plane.storage.size(row.key)) is None:
            raise MissingObjectError(row.key)
        sealed = await plane.storage.read(row.key, 0, size)
    except MissingObjectError:
        raise NOT_FOUND(f"The files of the extension {row.id} are not in storage. Upload it again.") from None
    return await plane.secrets.unseal(row.workspace_id, row.id, sealed)


def delete_extension(conn: Connection, caller: Caller, extension_id: str) -> None:
    """No new session can have it. Those that have it keep it until they end."""
    row = get_extension(conn, caller.workspace_id, extension_id, lock=True)
    conn.execute(extensions.update().where(extensions.c.id == row.id).values(deleted_at=now()))
    add_task(conn, FORGET_EXTENSION, row.id, not_before=now() + _GRACE)
    record(conn, caller, "extension.deleted", row.id, {"name": row.name, "version": row.version})


def forget_extension(conn: Connection, extension_id: str) -> datetime | None:
    """Removes a deleted extension, or says when to look again."""
    found = conn.execute(select(extensions).where(extensions.c.id == extension_id)).mappings().first()
    if found is None:
        return None
    row = ExtensionRow.model_validate(found)
    unended = (sessions.c.workspace_id == row.workspace_id) & (sessions.c.status != "closed")
    if conn.scalar(select(sessions.c.id).where(unended, cast(sessions.c.options, String).contains(row.id)).limit(1)):
        return now() + _GRACE
    conn.execute(extensions.delete().where(extensions.c.id == row.id))
    add_task(conn, REMOVE_PREFIX, row.prefix)
    return None


def _commit(conn: Connection, caller: Caller, row: ExtensionRow, replaces: bool) -> None:
    if replaces:
        before = get_extension(conn, row.workspace_id, row.id, lock=True)
        conn.execute(extensions.update().where(extensions.c.id == row.id).values(row.model_dump()))
        add_task(conn, REMOVE_PREFIX, before.prefix, not_before=now() + _GRACE)
    else:
        conn.execute(extensions.insert(), row.model_dump())
    count, size = count_and_bytes(conn, row.workspace_id)
    if count > MAX_IN_A_WORKSPACE or size > MAX_WORKSPACE_BYTES:
        raise CONFLICT(
            f"A workspace may have {MAX_IN_A_WORKSPACE:,} extensions, of {MAX_WORKSPACE_BYTES // 2**30} GiB in all. "
            "Delete some."
        )
    cancel_removal(conn, row.prefix)
    action = "extension.replaced" if replaces else "extension.uploaded"
    record(conn, caller, action, row.id, {"name": row.name, "version": row.version})
