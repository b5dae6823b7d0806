"""The label from which a restored database learns of a recording, and of its session."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from cellwright_core.plane import Plane
from cellwright_core.recordings.rows import RecordingRow
from cellwright_core.sessions.rows import SessionRow, load_session
from cellwright_core.storage.labels import write_label
from cellwright_wire.bundles import Ready


class RecordingLabel(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format: Literal[1] = 1
    session: SessionRow
    ready: Ready
    sealed_proxy: bytes | None


async def label_recording(plane: Plane, row: RecordingRow, ready: Ready) -> None:
    session = await plane.db.read(load_session, row.session_id)
    label = RecordingLabel(session=session, ready=ready, sealed_proxy=row.sealed_proxy)
    await write_label(plane.storage, plane.signer, row.prefix, label)
