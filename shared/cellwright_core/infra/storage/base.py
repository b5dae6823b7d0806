"""What both storage backends do. Every key starts with its workspace's id."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterable, AsyncIterator
from dataclasses import dataclass
from datetime import datetime

CHUNK_BYTES = 2**20


class MissingObjectError(Exception):
    """The store answered, and has no such object. A store that does not answer raises `unavailable`."""


@dataclass(frozen=True)
class StoredObject:
    key: str
    size: int
    written_at: datetime


class Storage(ABC):
    @abstractmethod
    async def put(self, key: str, chunks: AsyncIterable[bytes]) -> None:
        """Whole or not at all: if `chunks` raises, even after its last bytes, nothing is stored."""

    @abstractmethod
    def stream(self, key: str, offset: int, length: int) -> AsyncIterator[bytes]: ...

    @abstractmethod
    async def size(self, key: str) -> int | None:
        """None if there is no such object."""

    @abstractmethod
    async def delete(self, key: str) -> None:
        """Safe to repeat."""

    @abstractmethod
    async def objects(self, prefix: str) -> list[StoredObject]:
        """Every object below a prefix that ends in a slash, or is empty. It raises rather than give a part of them."""

    async def link(self, key: str, filename: str, media_type: str) -> str | None:
        """A URL that downloads the object for an hour, if the backend has such a thing."""
        return None

    async def put_bytes(self, key: str, data: bytes) -> None:
        async def chunks() -> AsyncIterator[bytes]:
            for start in range(0, len(data), CHUNK_BYTES):
                yield data[start : start + CHUNK_BYTES]

        await self.put(key, chunks())

    async def read(self, key: str, offset: int, length: int) -> bytes:
        return b"".join([chunk async for chunk in self.stream(key, offset, length)])

    async def move(self, source: str, target: str) -> None:
        """Replaces `target`. At every moment the object has at least one of the two names."""
        if (size := await self.size(source)) is None:
            raise MissingObjectError(source)
        await self.put(target, self.stream(source, 0, size))
        await self.delete(source)

    async def delete_all(self, prefix: str) -> None:
        for found in await self.objects(prefix):
            await self.delete(found.key)
