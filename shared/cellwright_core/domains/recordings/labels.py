"""The label from which a restored database learns of a recording, and of its session."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from cellwright_core.domains.recordings.repository import RecordingRow
from cellwright_core.domains.sessions.repository import SessionRow, load_session
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.storage.base import Storage
from cellwright_core.infra.storage.labels import write_label
from cellwright_plumbing.tokens import Signer
from cellwright_protocol.bundles import Ready


class RecordingLabel(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal[1] = 1
    session: SessionRow
    ready: Ready
    sealed_proxy: bytes | None


async def label_recording(db: Database, storage: Storage, signer: Signer, row: RecordingRow, ready: Ready) -> None:
    session = await db.read(load_session, row.session_id)
    label = RecordingLabel(session=session, ready=ready, sealed_proxy=row.sealed_proxy)
    await write_label(storage, signer, row.prefix, label)
