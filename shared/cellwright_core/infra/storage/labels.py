"""A label is a small object beside a recording or a profile, from which a restored database rebuilds its rows.

It is sealed under `CELLWRIGHT_SECRET` and not a workspace's key, since a restore comes before the key service starts.
"""

import hashlib
from typing import TypeVar

import structlog
from pydantic import BaseModel, ValidationError

from cellwright_core.infra.storage.base import MissingObjectError, Storage, StoredObject
from cellwright_plumbing.sealing import SealError, seal, unseal
from cellwright_plumbing.tokens import Signer

log = structlog.get_logger()
M = TypeVar("M", bound=BaseModel)

_MAX_BYTES = 2**22


def label_key(prefix: str) -> str:
    return f"{prefix}/label"


def revocations_prefix(workspace_id: str) -> str:
    """Below it is an empty object for each key that was revoked."""
    return f"{workspace_id}/keys/revoked"


async def write_label(storage: Storage, signer: Signer, prefix: str, label: BaseModel) -> None:
    key = label_key(prefix)
    await storage.put_bytes(key, seal(_sealing_key(signer), key, label.model_dump_json().encode()))


async def read_label(storage: Storage, signer: Signer, found: StoredObject | None, model: type[M]) -> M | None:
    """None if it is absent, or cannot be opened."""
    if found is None:
        return None
    try:
        sealed = await storage.read(found.key, 0, min(found.size, _MAX_BYTES))
        return model.model_validate_json(unseal(_sealing_key(signer), found.key, sealed))
    except (MissingObjectError, SealError, ValidationError) as error:
        log.warning("a label cannot be read", key=found.key, error=type(error).__name__)
        return None


def _sealing_key(signer: Signer) -> bytes:
    return hashlib.sha256(signer.mac("storage labels", "1").encode()).digest()
