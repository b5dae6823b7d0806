"""The index of recordings."""

from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection, bindparam, select

from cellwright_core.domains.recordings.tables import recordings
from cellwright_core.domains.sessions.mirrors import drop_mirror
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.usage.repository import meter_stored_bytes
from cellwright_core.infra.database.schema import upsert
from cellwright_core.infra.storage.removal import REMOVE_PREFIX
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_core.infra.tasks.tables import tasks
from cellwright_protocol.bundles import Ready
from cellwright_wire.errors import CellwrightError
from cellwright_wire.ids import is_id
from cellwright_wire.recordings import NOT_RECORDED, RECORDING_GONE, RecordingStatus, VideoStatus

PULL_RECORDING = TaskKind("pull_recording", "recordings")

_BY_ID = select(recordings).where(recordings.c.session_id == bindparam("id"))


class RecordingRow(BaseModel):
    session_id: str
    workspace_id: str
    status: RecordingStatus = "pending"
    ready: Ready | None = None
    video: VideoStatus | None = None
    video_size: int | None = None
    sealed_proxy: bytes | None = None
    ended_at: datetime

    @property
    def prefix(self) -> str:
        return f"{self.workspace_id}/recordings/{self.session_id}"

    @property
    def archive_key(self) -> str:
        return f"{self.prefix}/recording.tar.gz"

    @property
    def private_key(self) -> str:
        """The rest of the bundle: sealed states, then the index."""
        return f"{self.prefix}/private"

    @property
    def video_key(self) -> str:
        return f"{self.prefix}/video.mp4"

    @property
    def objects(self) -> dict[str, int]:
        """The size of each object that the bundle was stored as."""
        if (ready := self.ready) is None:
            return {}
        return {self.archive_key: ready.archive_length, self.private_key: ready.length - ready.archive_length}

    def require_kept(self) -> None:
        if self.status == "deleted":
            raise RECORDING_GONE("This recording was deleted, or has passed the workspace's retention.")
        if self.status == "lost":
            raise recording_lost()


def recording_lost() -> CellwrightError:
    return RECORDING_GONE(
        "This recording is on a node or in storage that was lost. It can be read again if that comes back."
    )


def require_recorded(session: SessionRow) -> None:
    if not session.options.record:
        raise NOT_RECORDED("This session was created with record=false.")


def find_recording(conn: Connection, session_id: str, *, lock: bool = False) -> RecordingRow | None:
    row = conn.execute(_BY_ID.with_for_update() if lock else _BY_ID, {"id": session_id}).mappings().first()
    return None if row is None else RecordingRow.model_validate(row)


def recordings_of(conn: Connection, workspace_id: str) -> list[RecordingRow]:
    rows = conn.execute(select(recordings).where(recordings.c.workspace_id == workspace_id)).mappings()
    return [RecordingRow.model_validate(row) for row in rows]


def update_recording(conn: Connection, session_id: str, **values: object) -> None:
    conn.execute(recordings.update().where(recordings.c.session_id == session_id).values(values))


def expect_bundle(conn: Connection, session: SessionRow, ended_at: datetime) -> None:
    """In the transaction that closes the session."""
    row = RecordingRow(
        session_id=session.id, workspace_id=session.workspace_id, sealed_proxy=session.sealed_proxy, ended_at=ended_at
    )
    conn.execute(recordings.insert(), row.model_dump())
    add_task(conn, PULL_RECORDING, pull_subject(session.node_id, session.id))


def claim_bundles(conn: Connection, node_id: str, session_ids: Collection[str]) -> None:
    """Sees to it that a task takes each bundle in a node's spool. Only its own closed sessions get into the index."""
    subjects = {pull_subject(node_id, session_id) for session_id in session_ids if is_id(session_id)}
    queued = select(tasks.c.subject).where(tasks.c.kind == PULL_RECORDING.name, tasks.c.subject.in_(subjects))
    for subject in sorted(subjects - set(conn.scalars(queued))):
        add_task(conn, PULL_RECORDING, subject)
    own = select(sessions.c.id.label("session_id"), sessions.c.workspace_id, sessions.c.ended_at).where(
        sessions.c.id.in_(list(filter(is_id, session_ids))),
        sessions.c.node_id == node_id,
        sessions.c.status == "closed",
    )
    for session in conn.execute(own).mappings().all():
        statement = upsert(conn, recordings).values(status="pending", **session)
        found_again = {"set_": {"status": "pending"}, "where": recordings.c.status == "lost"}
        conn.execute(statement.on_conflict_do_update(index_elements=["session_id"], **found_again))  # type: ignore[arg-type]


def pull_subject(node_id: str, session_id: str) -> str:
    """It names the node, so that the spool is emptied even if the session's workspace is deleted first."""
    return f"{node_id}/{session_id}"


def delete_recording(conn: Connection, session_id: str) -> bool:
    """False if there was nothing left to delete."""
    row = find_recording(conn, session_id, lock=True)
    if row is None or row.status == "deleted":
        return False
    update_recording(conn, session_id, status="deleted", ready=None, video=None, video_size=None, sealed_proxy=None)
    if row.ready:
        meter_stored_bytes(conn, row.workspace_id, -row.ready.length - (row.video_size or 0))
    add_task(conn, REMOVE_PREFIX, row.prefix)
    drop_mirror(conn, row.workspace_id, session_id)
    return True
