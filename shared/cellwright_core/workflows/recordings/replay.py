"""A session's events, steps, frames and downloads, the same before and after it closes."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any, TypeVar

import orjson

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.recordings.repository import find_recording, require_recorded
from cellwright_core.domains.sessions.repository import SessionRow, get_session
from cellwright_core.domains.usage.repository import meter_download
from cellwright_core.infra.database.paging import MAX_LIMIT, PageRequest
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.mirrored import open_mirror
from cellwright_core.workflows.recordings.parts import no_such_file
from cellwright_core.workflows.recordings.sources import InStorage, Source, read_recording, read_stored
from cellwright_core.workflows.routing.routes import Route, find_route
from cellwright_wire.base import Listing
from cellwright_wire.errors import INVALID_REQUEST, NOT_FOUND, CellwrightError, SessionClosedError, UnavailableError
from cellwright_wire.reading import LogQuery, is_error
from cellwright_wire.recordings import RECORDING_PENDING, Event, EventQuery, Frame, RecordedStep
from cellwright_wire.results import File
from cellwright_wire.sessions import SESSION_SLEEPING

T = TypeVar("T")

_POLL_S = 10


def event_id_in(text: str | None, name: str) -> int:
    text = (text or "").strip() or "0"
    if not (text.isascii() and text.isdecimal() and len(text) < 16):
        raise INVALID_REQUEST(f"{name}: pass the id of the last event that you have")
    return int(text)


async def list_events(plane: Plane, session: SessionRow, types: Sequence[str], page: PageRequest) -> Listing[Event]:
    """Oldest first. The cursor is an event's id."""
    require_recorded(session)
    query = EventQuery(after=event_id_in(page.cursor, "cursor"), types=list(types), limit=page.limit)

    async def read(source: Source) -> Listing[Event]:
        events = await source.events(query)
        more = events and await source.events(query.model_copy(update={"after": events[-1].id, "limit": 1}))
        return Listing(data=events, next_cursor=str(events[-1].id) if more else None)

    return await read_recording(plane, session, read)


async def follow_events(
    plane: Plane, session: SessionRow, types: Sequence[str], after: int
) -> AsyncIterator[list[Event]]:
    """Until the recording ends. A list is empty after a silence, and while the node is away."""
    query = EventQuery(after=after, types=list(types), wait_s=_POLL_S)

    async def read(source: Source) -> list[Event] | None:
        return await source.events(query) or (None if isinstance(source, InStorage) else [])

    while True:
        try:
            events = await read_recording(plane, session, read)
        except CellwrightError as error:
            if not isinstance(error, UnavailableError) and not RECORDING_PENDING.matches(error):
                raise
            events = []
        if events is None:
            return
        yield events
        if events and events[-1].type == "closed":
            return
        query.after = events[-1].id if events else query.after
        await asyncio.sleep(0.02 if events else 0.5)


async def list_steps(plane: Plane, session: SessionRow, page: PageRequest) -> Listing[RecordedStep]:
    events = await list_events(plane, session, ["action"], page)
    steps = [RecordedStep.model_validate(_pictured(session, event, "steps", "seq")) for event in events.data]
    return Listing(data=steps, next_cursor=events.next_cursor)


async def list_frames(plane: Plane, session: SessionRow, page: PageRequest) -> Listing[Frame]:
    events = await list_events(plane, session, ["frame"], page)
    frames = [Frame.model_validate(_pictured(session, event, "frames", "number")) for event in events.data]
    return Listing(data=frames, next_cursor=events.next_cursor)


async def read_picture(plane: Plane, session: SessionRow, name: str) -> bytes:
    require_recorded(session)
    picture = await read_recording(plane, session, lambda source: source.picture(name))
    if picture is None:
        raise NOT_FOUND("There is no such picture: no such step or frame, or the page had drawn nothing.")
    return picture


async def live_or_recorded(
    plane: Plane,
    caller: Caller,
    session_id: str,
    live: Callable[[Route], Awaitable[T]],
    recorded: Callable[[SessionRow], Awaitable[T]],
) -> T:
    """For what a running session's node answers, and its recording while it sleeps or once it has ended."""
    try:
        return await live(await find_route(plane, caller, session_id, wakes=False))
    except CellwrightError as error:
        if not isinstance(error, SessionClosedError) and not SESSION_SLEEPING.matches(error):
            raise
        return await recorded(await plane.db.read(get_session, caller.workspace_id, session_id))


async def closed_log(plane: Plane, session: SessionRow, kind: str, query: LogQuery) -> bytes:
    """A `Listing` of `console` or `request` entries, as JSON. Each takes its event's id, which is the cursor."""
    entries: list[dict[str, Any]] = []
    cursor = query.cursor
    while True:
        events = await list_events(plane, session, [kind], PageRequest(cursor, MAX_LIMIT))
        for event in events.data:
            if query.tab in (None, event.data.get("tab")) and (not query.errors or is_error(event.data)):
                entries.append({name: part for name, part in event.data.items() if name != "http"} | {"id": event.id})
        if len(entries) > query.limit or not (cursor := events.next_cursor):
            more = str(entries[query.limit - 1]["id"]) if len(entries) > query.limit else None
            return orjson.dumps({"data": entries[: query.limit], "next_cursor": more})


async def closed_files(plane: Plane, session: SessionRow) -> list[File]:
    """The files of a session that sleeps, or the downloads of one that has closed."""
    if session.public_status == "sleeping":
        return (await open_mirror(plane, session)).files
    if await plane.db.read(find_recording, session.id) is None and session.status == "closed":
        return []
    return await read_recording(plane, session, lambda source: source.downloads())


async def closed_file(
    plane: Plane, caller: Caller, session: SessionRow, file_id: str
) -> tuple[File, AsyncIterator[bytes]]:
    if file_id not in {file.id for file in await closed_files(plane, session)}:
        raise no_such_file()
    source = await (open_mirror if session.public_status == "sleeping" else read_stored)(plane, session)
    file, chunks = source.download(file_id)
    await plane.db.write_unsynced(meter_download, caller, file.size)
    return file, chunks


def _pictured(session: SessionRow, event: Event, kind: str, number: str) -> dict[str, object]:
    url = f"/v1/sessions/{session.id}/{kind}/{int(str(event.data[number]))}/picture"
    return {**event.data, "time": event.time, "picture_url": url}
