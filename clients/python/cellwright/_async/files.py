"""A session's uploads and downloads."""

import io
from pathlib import Path

from cellwright._async.transport import AsyncTransport
from cellwright.downloads import free_path, written_whole
from cellwright.paths import api_path
from cellwright_wire.actions import MAX_UPLOAD_BYTES
from cellwright_wire.base import Listing
from cellwright_wire.errors import TOO_LARGE
from cellwright_wire.results import File


class AsyncFiles:
    id: str
    path: str
    _transport: AsyncTransport

    async def add_file(self, source: str | Path | bytes, name: str | None = None) -> File:
        """Sends bytes to the session, or a local file, which is read a piece at a time."""
        path = None if isinstance(source, bytes) else Path(source).expanduser()
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).expanduser().open("rb") as stream:
            if stream.seek(0, io.SEEK_END) > MAX_UPLOAD_BYTES:
                raise TOO_LARGE(f"An upload may have {MAX_UPLOAD_BYTES // 2**30} GiB.")
            form = {"file": (name or (path.name if path else "file"), stream)}
            return await self._transport.call(File, "POST", f"{self.path}/files", files=form)

    async def files(self) -> list[File]:
        """Its uploads and downloads, oldest first."""
        return (await self._transport.call(Listing[File], "GET", f"{self.path}/files")).data

    async def download(self, file: File | str, path: str | Path = ".") -> Path:
        """Saves a file, a piece at a time. In a folder it gets its own name, numbered if that is taken."""
        file_id, path = file.id if isinstance(file, File) else file, Path(path).expanduser()
        async with self._transport.stream("GET", api_path("sessions", self.id, "files", file_id)) as response:
            if path.is_dir():
                known = [file] if isinstance(file, File) else await self.files()
                path = free_path(path, next(other.name for other in known if other.id == file_id))
            with written_whole(path) as sink:
                async for chunk in response.aiter_bytes():
                    sink.write(chunk)
        return path
