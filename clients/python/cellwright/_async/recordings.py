"""What was recorded of a session, while it runs and after it has closed."""

import time
from collections.abc import AsyncIterator, Sequence
from pathlib import Path

from cellwright._async.transport import AsyncTransport
from cellwright._async_io import sleep
from cellwright.downloads import written_whole
from cellwright.errors import UnreachableError
from cellwright.paths import api_path
from cellwright_wire.errors import ConflictError
from cellwright_wire.recordings import RECORDING_PENDING, VIDEO_PENDING, Event, Frame, RecordedStep, Recording


class AsyncRecordings:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def status(self, session_id: str) -> Recording:
        return await self._transport.call(Recording, "GET", api_path("sessions", session_id, "recording", "status"))

    def events(self, session_id: str, *, types: Sequence[str] = ()) -> AsyncIterator[Event]:
        """Those so far, oldest first."""
        return self._transport.pages(
            Event, api_path("sessions", session_id, "events"), {"type": ",".join(types) or None}
        )

    async def follow(self, session_id: str, *, types: Sequence[str] = (), after: int = 0) -> AsyncIterator[Event]:
        """Every event after the id `after`, as it happens, until the session closes. It outlasts a replica."""
        path, params = api_path("sessions", session_id, "events"), {"type": ",".join(types) or None}
        while True:
            headers, connected = {"Accept": "text/event-stream", "Last-Event-ID": str(after)}, False
            try:
                async with self._transport.stream("GET", path, params=params, headers=headers) as response:
                    if response.status_code == 204:
                        return
                    connected, rest = True, b""
                    # httpx's own lines also end at U+2028, which a page may well log.
                    async for chunk in response.aiter_bytes():
                        *lines, rest = (rest + chunk).split(b"\n")
                        for event in (Event.model_validate_json(x[5:]) for x in lines if x.startswith(b"data:")):
                            after = event.id
                            yield event
                            if event.type == "closed":
                                return
            except UnreachableError:
                if not connected:
                    raise
            await sleep(0.2)

    def steps(self, session_id: str) -> AsyncIterator[RecordedStep]:
        return self._transport.pages(RecordedStep, api_path("sessions", session_id, "steps"))

    def frames(self, session_id: str) -> AsyncIterator[Frame]:
        return self._transport.pages(Frame, api_path("sessions", session_id, "frames"))

    async def picture(self, of: RecordedStep | Frame) -> bytes:
        """A JPEG."""
        return (await self._transport.send("GET", of.picture_url)).content

    async def har(self, session_id: str) -> bytes:
        """The requests so far as a HAR 1.2 file, with no headers or bodies."""
        return (await self._transport.send("GET", api_path("sessions", session_id, "recording", "har"))).content

    async def download(self, session_id: str, path: str | Path, *, wait_s: float = 60) -> Path:
        """Saves a closed session's .tar.gz, waiting up to `wait_s` for it to be stored."""
        return await self._save(api_path("sessions", session_id, "recording"), Path(path).expanduser(), wait_s)

    async def video(self, session_id: str, path: str | Path, *, wait_s: float = 600) -> Path:
        """Has an MP4 of a closed session made, and saves it."""
        await self._transport.send("POST", api_path("sessions", session_id, "recording", "video"))
        return await self._save(api_path("sessions", session_id, "recording", "video"), Path(path).expanduser(), wait_s)

    async def delete(self, session_id: str) -> None:
        await self._transport.send("DELETE", api_path("sessions", session_id, "recording"))

    async def _save(self, source: str, path: Path, wait_s: float) -> Path:
        deadline, pause_s = time.monotonic() + wait_s, 0.05
        while True:
            try:
                async with self._transport.stream("GET", source) as response:
                    with written_whole(path) as file:
                        async for chunk in response.aiter_bytes():
                            file.write(chunk)
                return path
            except ConflictError as error:
                if error.code not in (RECORDING_PENDING.name, VIDEO_PENDING.name) or time.monotonic() > deadline:
                    raise
            await sleep(pause_s)
            pause_s = min(2 * pause_s, 2)
