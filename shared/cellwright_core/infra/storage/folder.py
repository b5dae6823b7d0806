"""Objects as files below one folder."""

import asyncio
import os
import secrets
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import BinaryIO

import structlog

from cellwright_core.infra.storage.base import CHUNK_BYTES, MissingObjectError, Storage, StoredObject
from cellwright_wire.errors import UNAVAILABLE
from cellwright_wire.private_files import sync_folder

log = structlog.get_logger()


class FolderStorage(Storage):
    def __init__(self, root: Path) -> None:
        self._root = root

    async def put(self, key: str, chunks: AsyncIterable[bytes]) -> None:
        path = self._root / key
        draft = path.with_name(f".{path.name}.{secrets.token_hex(8)}.partial")
        with _reaching():
            try:
                with await asyncio.to_thread(self._create, draft) as file:
                    async for chunk in chunks:
                        await asyncio.to_thread(file.write, chunk)
                    await asyncio.to_thread(self._commit, file, draft, path)
            finally:
                draft.unlink(missing_ok=True)

    async def stream(self, key: str, offset: int, length: int) -> AsyncIterator[bytes]:
        with _reaching():
            try:
                file = await asyncio.to_thread((self._root / key).open, "rb")
            except FileNotFoundError:
                raise MissingObjectError(key) from None
            with file:
                file.seek(offset)
                while length > 0 and (chunk := await asyncio.to_thread(file.read, min(length, CHUNK_BYTES))):
                    length -= len(chunk)
                    yield chunk

    async def size(self, key: str) -> int | None:
        with _reaching(), suppress(FileNotFoundError):
            return (await asyncio.to_thread((self._root / key).stat)).st_size
        return None

    async def delete(self, key: str) -> None:
        def remove() -> None:
            (self._root / key).unlink(missing_ok=True)
            with suppress(OSError):  # It goes once it is empty.
                for folder in Path(key).parents[:-1]:
                    (self._root / folder).rmdir()

        with _reaching():
            await asyncio.to_thread(remove)

    async def move(self, source: str, target: str) -> None:
        def rename() -> None:
            (self._root / target).parent.mkdir(parents=True, exist_ok=True)
            (self._root / source).replace(self._root / target)
            sync_folder((self._root / target).parent)

        with _reaching():
            try:
                await asyncio.to_thread(rename)
            except FileNotFoundError:
                raise MissingObjectError(source) from None

    async def objects(self, prefix: str) -> list[StoredObject]:
        with _reaching():
            return await asyncio.to_thread(list, self._walk(prefix))

    def _walk(self, prefix: str) -> Iterator[StoredObject]:
        with suppress(FileNotFoundError), os.scandir(self._root / prefix) as entries:
            for entry in entries:
                if entry.name == "lost+found":  # The folder is a mount point, and only root may look in there.
                    continue
                if entry.is_dir(follow_symlinks=False):
                    yield from self._walk(f"{prefix}{entry.name}/")
                    continue
                with suppress(FileNotFoundError):
                    found = entry.stat(follow_symlinks=False)
                    yield StoredObject(prefix + entry.name, found.st_size, datetime.fromtimestamp(found.st_mtime, UTC))

    def _create(self, draft: Path) -> BinaryIO:
        self._root.mkdir(parents=True, exist_ok=True, mode=0o700)
        draft.parent.mkdir(parents=True, exist_ok=True)
        return draft.open("xb")

    def _commit(self, file: BinaryIO, draft: Path, path: Path) -> None:
        file.flush()
        os.fsync(file.fileno())
        draft.replace(path)
        for folder in path.relative_to(self._root).parents:
            sync_folder(self._root / folder)
        for abandoned in path.parent.glob(f".{path.name}.*.partial"):
            abandoned.unlink(missing_ok=True)


@contextmanager
def _reaching() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        log.warning("the storage folder is unavailable", error=repr(error))
        raise UNAVAILABLE("Storage is unavailable. Try again shortly.") from None
