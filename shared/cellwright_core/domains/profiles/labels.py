"""The label from which a restored database learns what a profile is called, and what it holds."""

from typing import Literal

from pydantic import BaseModel
from sqlalchemy import Connection, select

from cellwright_core.domains.profiles.repository import ProfileRow, find_profile
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.secrets.tables import data_keys
from cellwright_core.infra.storage.base import Storage
from cellwright_core.infra.storage.labels import label_key, write_label
from cellwright_plumbing.tokens import Signer


class DataKey(BaseModel):
    """As the key service wrapped it. A workspace may get its key only after a backup."""

    workspace_id: str
    root_version: int
    wrapped: str


class ProfileLabel(BaseModel):
    format: Literal[1] = 1
    profile: ProfileRow
    data_key: DataKey | None


async def label_profile(db: Database, storage: Storage, signer: Signer, subject: str) -> None:
    """It reads the row again after writing, since it may have overwritten a later label or followed a deletion."""
    workspace_id, profile_id = subject.split("/")
    written = None
    while (label := await db.read(_label, workspace_id, profile_id)) != written:
        if label:
            await write_label(storage, signer, label.profile.prefix, label)
        elif written:
            await storage.delete(label_key(written.profile.prefix))
        written = label


def find_data_key(conn: Connection, workspace_id: str) -> DataKey | None:
    row = conn.execute(select(data_keys).where(data_keys.c.workspace_id == workspace_id)).mappings().first()
    return None if row is None else DataKey.model_validate(row)


def _label(conn: Connection, workspace_id: str, profile_id: str) -> ProfileLabel | None:
    if (profile := find_profile(conn, workspace_id, profile_id)) is None:
        return None
    return ProfileLabel(
        profile=profile.model_copy(update={"held_by": None}), data_key=find_data_key(conn, workspace_id)
    )
