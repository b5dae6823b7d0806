"""Chooses the backend."""

from cellwright_core.infra.storage.base import Storage
from cellwright_core.infra.storage.folder import FolderStorage
from cellwright_core.infra.storage.r2 import R2Storage
from cellwright_core.infra.storage.settings import StorageSettings


def open_storage(settings: StorageSettings) -> Storage:
    return R2Storage(settings) if settings.r2_bucket else FolderStorage(settings.storage_dir)
