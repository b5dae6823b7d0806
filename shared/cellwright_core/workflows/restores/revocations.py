"""Notes each revoked key in storage, so that restoring an earlier database does not bring the key back."""

from sqlalchemy import Connection, select

from cellwright_core.domains.keys.repository import revoke_keys
from cellwright_core.domains.keys.service import publish_key
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.workspaces.tables import workspaces
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.storage.base import Storage
from cellwright_core.infra.storage.labels import revocations_prefix
from cellwright_core.plane import Plane
from cellwright_core.workflows.restores.findings import Findings
from cellwright_plumbing.tokens import Signer

_BATCH = 500


async def publish_and_note_key(plane: Plane, key_id: str) -> None:
    await publish_key(plane.db, plane.directory, key_id)
    if workspace_id := await plane.db.read(_workspace_if_revoked, key_id):
        await plane.storage.put_bytes(f"{revocations_prefix(workspace_id)}/{key_id}", b"")


async def find_revocations(db: Database, storage: Storage, _signer: Signer, workspace_id: str) -> Findings:
    noted = [found.key.rpartition("/")[2] for found in await storage.objects(f"{revocations_prefix(workspace_id)}/")]
    findings = Findings()
    for start in range(0, len(noted), _BATCH):
        which = (keys.c.workspace_id == workspace_id, keys.c.id.in_(noted[start : start + _BATCH]))
        findings["revoked key"] += len(await db.write(revoke_keys, *which))
    return findings


def _workspace_if_revoked(conn: Connection, key_id: str) -> str | None:
    """Not for a sign-in, since a restore ends them all, nor in a workspace whose objects are being removed."""
    lasting = keys.c.web_session_id.is_(None) | keys.c.expires_at.is_(None)
    revoked = (keys.c.id == key_id, keys.c.revoked_at.is_not(None), lasting, workspaces.c.deleted_at.is_(None))
    workspace_id: str | None = conn.scalar(select(keys.c.workspace_id).join(workspaces).where(*revoked))
    return workspace_id
