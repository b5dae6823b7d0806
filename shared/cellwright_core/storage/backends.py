"""Chooses the backend."""

from cellwright_core.storage.base import Storage
from cellwright_core.storage.folder import FolderStorage
from cellwright_core.storage.r2 import R2Storage
from cellwright_core.storage.settings import StorageSettings


def open_storage(settings: StorageSettings) -> Storage:
    return R2Storage(settings) if settings.r2_bucket else FolderStorage(settings.storage_dir)
