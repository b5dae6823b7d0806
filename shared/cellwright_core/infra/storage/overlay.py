"""A restored copy's view of a store that the live system may still be using.

It reads the live system's objects, but writes and deletes only objects of its own. Those lie in the same folders, with
the restore's id before their names, so that whatever the live system deletes takes the copy's additions along.
"""

from collections.abc import AsyncIterable, AsyncIterator
from contextlib import suppress
from dataclasses import replace

from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.restores import pending_restore
from cellwright_core.infra.storage.base import MissingObjectError, Storage, StoredObject
from cellwright_wire.ids import is_id


def split_key(key: str) -> tuple[str | None, str]:
    """The restore that wrote the object, if one did, and the key that it stands for."""
    folder, slash, name = key.rpartition("/")
    owner, _, plain = name.partition(".")
    return (owner, f"{folder}{slash}{plain}") if owner.startswith("rst_") and is_id(owner) else (None, key)


class OverlayStorage(Storage):
    """Once the database has gone live, this acts as the store itself does."""

    def __init__(self, shared: Storage, db: Database, restore_id: str) -> None:
        self.shared = shared
        self._db = db
        self._restore_id = restore_id
        self._live = False

    async def put(self, key: str, chunks: AsyncIterable[bytes]) -> None:
        if await self._is_live():
            await self.shared.put(key, chunks)
            return
        await self.shared.put(self._own(key), chunks)
        if await self._is_live():  # Going live may have moved the others already.
            with suppress(MissingObjectError):
                await self.shared.move(self._own(key), key)

    async def stream(self, key: str, offset: int, length: int) -> AsyncIterator[bytes]:
        for stored_as in self._places(key):
            with suppress(MissingObjectError):
                async for chunk in self.shared.stream(stored_as, offset, length):
                    yield chunk
                return
        raise MissingObjectError(key)

    async def size(self, key: str) -> int | None:
        return (await self._find(key))[1]

    async def link(self, key: str, filename: str, media_type: str) -> str | None:
        return await self.shared.link((await self._find(key))[0], filename, media_type)

    async def delete(self, key: str) -> None:
        await self.shared.delete(self._own(key))
        if await self._is_live():
            await self.shared.delete(key)

    async def delete_all(self, prefix: str) -> None:
        await (self.shared.delete_all(prefix) if await self._is_live() else super().delete_all(prefix))

    async def objects(self, prefix: str) -> list[StoredObject]:
        seen: dict[str, StoredObject] = {}
        for found in await self.shared.objects(prefix):
            owner, key = split_key(found.key)
            if owner == self._restore_id or (owner is None and key not in seen):
                seen[key] = replace(found, key=key)
        return list(seen.values())

    def _own(self, key: str) -> str:
        folder, slash, name = key.rpartition("/")
        return f"{folder}{slash}{self._restore_id}.{name}"

    def _places(self, key: str) -> list[str]:
        """The shared name comes last in both, as that is where an object is moved to."""
        return [key, self._own(key), key] if self._live else [self._own(key), key]

    async def _find(self, key: str) -> tuple[str, int | None]:
        for stored_as in self._places(key):
            if (size := await self.shared.size(stored_as)) is not None:
                return stored_as, size
        return key, None

    async def _is_live(self) -> bool:
        self._live = self._live or await self._db.read(pending_restore) is None
        return self._live


def shared_store(storage: Storage) -> Storage:
    return storage.shared if isinstance(storage, OverlayStorage) else storage


async def keys_of_copy(shared: Storage, restore_id: str) -> dict[str, str]:
    """Each object that this copy wrote, with the key that it stands for."""
    owned = ((found.key, *split_key(found.key)) for found in await shared.objects(""))
    return {stored_as: key for stored_as, owner, key in owned if owner == restore_id}
