"""What every source of a recording has in common."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable

from cellwright_protocol.bundles import EventRun, Span
from cellwright_wire.errors import NOT_FOUND, CellwrightError
from cellwright_wire.recordings import MAX_EVENT_PAGE_BYTES, Event, EventQuery

MAX_PICTURE_BYTES = 4 * 2**20


async def events_in(
    runs: Iterable[EventRun], read: Callable[[Span], Awaitable[bytes]], query: EventQuery
) -> list[Event]:
    found: list[Event] = []
    size = 0
    for run in runs:
        if run.last_id > query.after and any(map(query.wants, run.types)):
            lines = await read(run.span)
            found += await asyncio.to_thread(matching_events, lines, query)
            size += len(lines) if found else 0
            if len(found) >= query.limit or size >= 4 * MAX_EVENT_PAGE_BYTES:
                break
    return found[: query.limit]


def matching_events(lines: bytes, query: EventQuery) -> list[Event]:
    events = map(Event.model_validate_json, lines.splitlines())
    return [event for event in events if event.id > query.after and query.wants(event.type)]


def no_such_file() -> CellwrightError:
    return NOT_FOUND("This session has no such file. Once a session has closed, only its downloads are kept.")
