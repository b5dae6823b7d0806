"""Gives a restored database the recordings that were stored since its backup, with their sessions."""

from sqlalchemy import Connection, select

from cellwright_core.domains.recordings.labels import RecordingLabel
from cellwright_core.domains.recordings.repository import RecordingRow, find_recording, recordings_of
from cellwright_core.domains.recordings.tables import recordings
from cellwright_core.domains.sessions.repository import label_digests
from cellwright_core.domains.sessions.tables import session_labels, sessions
from cellwright_core.domains.usage.repository import meter_stored_bytes
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import upsert
from cellwright_core.infra.storage.base import Storage
from cellwright_core.infra.storage.labels import label_key, read_label
from cellwright_core.workflows.restores.findings import Findings
from cellwright_core.workflows.restores.usage import set_usage
from cellwright_plumbing.tokens import Signer
from cellwright_wire.ids import is_id


async def find_recordings(db: Database, storage: Storage, signer: Signer, workspace_id: str) -> Findings:
    rows = {row.session_id: row for row in await db.read(recordings_of, workspace_id)}
    listed = {found.key: found for found in await storage.objects(f"{workspace_id}/recordings/")}
    findings = Findings()
    findings["missing recording"] = sum(not row.objects.keys() <= listed.keys() for row in rows.values())
    for session_id in filter(is_id, {key.split("/")[2] for key in listed}):
        if (row := rows.get(session_id)) and (row.ready or row.status == "deleted"):
            continue
        found = listed.get(label_key(f"{workspace_id}/recordings/{session_id}"))
        if label := await read_label(storage, signer, found, RecordingLabel):
            findings["newer recording"] += await db.write(_adopt, label)
        else:
            findings["unknown recording"] += 1
    return findings


def _adopt(conn: Connection, label: RecordingLabel) -> bool:
    """The label is written once the objects are whole, and it knows better than the backup how the session ended."""
    session = label.session
    assert session.ended_at is not None
    if (before := find_recording(conn, session.id, lock=True)) and (before.ready or before.status == "deleted"):
        return False
    same_key = (sessions.c.workspace_id == session.workspace_id, sessions.c.idempotency_key == session.idempotency_key)
    if session.idempotency_key and conn.scalar(select(sessions.c.id).where(*same_key, sessions.c.id != session.id)):
        session.idempotency_key = None
    values = session.model_dump()
    conn.execute(upsert(conn, sessions).values(values).on_conflict_do_update(index_elements=["id"], set_=values))
    for digest in label_digests(session.options.metadata):
        entry = {"workspace_id": session.workspace_id, "digest": digest, "session_id": session.id}
        conn.execute(upsert(conn, session_labels).values(entry).on_conflict_do_nothing())
    values = RecordingRow(
        session_id=session.id,
        workspace_id=session.workspace_id,
        status="stored",
        ready=label.ready,
        sealed_proxy=label.sealed_proxy,
        ended_at=session.ended_at,
    ).model_dump()
    statement = upsert(conn, recordings).values(values)
    conn.execute(statement.on_conflict_do_update(index_elements=["session_id"], set_=values))
    meter_stored_bytes(conn, session.workspace_id, label.ready.length)
    set_usage(conn, session)
    return True
