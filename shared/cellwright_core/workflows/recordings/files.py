"""A session's files, the same before and after it closes."""

import zipfile
from collections.abc import AsyncIterator
from pathlib import PurePosixPath

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.usage.repository import meter_download
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.parts import no_such_file
from cellwright_core.workflows.recordings.replay import closed_file, closed_files, live_or_recorded
from cellwright_core.workflows.routing.routes import Route
from cellwright_wire.base import Listing
from cellwright_wire.ids import is_id
from cellwright_wire.results import File


async def session_files(plane: Plane, caller: Caller, session_id: str) -> list[File]:
    async def live(route: Route) -> list[File]:
        return Listing[File].model_validate_json(await route.call("GET", "/files")).data

    return await live_or_recorded(plane, caller, session_id, live, lambda session: closed_files(plane, session))


async def open_file(plane: Plane, caller: Caller, session_id: str, file_id: str) -> tuple[File, AsyncIterator[bytes]]:
    if not is_id(file_id):
        raise no_such_file()

    async def chunks(route: Route) -> AsyncIterator[bytes]:
        async with route.stream("GET", f"/files/{file_id}") as reply:
            async for chunk in reply.content.iter_any():
                yield chunk

    async def live(route: Route) -> tuple[File, AsyncIterator[bytes]]:
        file = File.model_validate_json(await route.call("GET", f"/files/{file_id}/record"))
        await plane.db.write_unsynced(meter_download, caller, file.size)
        return file, chunks(route)

    return await live_or_recorded(
        plane, caller, session_id, live, lambda session: closed_file(plane, caller, session, file_id)
    )


async def offer_by_name(route: Route, upload: File) -> None:
    """Lets the session's CDP clients give it to a page, as `UPLOADS/<its name>`."""
    await route.call("POST", f"/files/{upload.id}/name")


def by_name(files: list[File]) -> dict[str, File]:
    """The complete ones. Of those that share a name, the later get a number, as in a browser's folder."""
    named: dict[str, File] = {}
    for file in (file for file in files if file.status == "complete"):
        name = PurePosixPath(file.name.replace("\\", "/")).name.rstrip(".") or "file"
        path, number = PurePosixPath(name), 0
        while name in named:
            number += 1
            name = f"{path.stem} ({number}){path.suffix}"
        named[name] = file
    return named


async def zip_files(plane: Plane, caller: Caller, session_id: str, files: list[File]) -> AsyncIterator[bytes]:
    """A zip archive, a piece at a time."""
    sink = _Sink()
    with zipfile.ZipFile(sink, "w") as archive:
        for name, file in by_name(files).items():
            _, chunks = await open_file(plane, caller, session_id, file.id)
            with archive.open(name, "w", force_zip64=file.size >= zipfile.ZIP64_LIMIT) as entry:
                async for chunk in chunks:
                    entry.write(chunk)
                    yield sink.take()
    yield sink.take()


class _Sink:
    """It cannot seek, so zipfile writes each size after its data."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: bytes, /) -> int:
        self._parts.append(data)
        return len(data)

    def take(self) -> bytes:
        taken, self._parts = b"".join(self._parts), []
        return taken

    def flush(self) -> None:
        pass

    def close(self) -> None:
        pass
