"""A recording's requests as HAR 1.2. Headers, cookies and bodies are never recorded, so they are empty."""

from collections.abc import AsyncIterator
from urllib.parse import parse_qsl

import orjson

from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.infra.database.paging import MAX_LIMIT, PageRequest
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.replay import list_events
from cellwright_wire.reading import NetworkRequest

_UNKNOWN = -1


async def open_har(plane: Plane, session: SessionRow) -> AsyncIterator[bytes]:
    """It reads the first page before it returns, so that a missing recording is an error and not a cut file."""
    first = await list_events(plane, session, ["request"], PageRequest(None, MAX_LIMIT))

    async def chunks() -> AsyncIterator[bytes]:
        creator = orjson.dumps({"name": "Cellwright", "version": "1"})
        yield b'{"log":{"version":"1.2","creator":' + creator + b',"entries":['
        page, separator = first, b""
        while page.data:
            entries = (_entry(NetworkRequest.model_validate(event.data)) for event in page.data)
            yield separator + b",".join(map(orjson.dumps, entries))
            if not page.next_cursor:
                break
            page = await list_events(plane, session, ["request"], PageRequest(page.next_cursor, MAX_LIMIT))
            separator = b","
        yield b"]}}"

    return chunks()


def _entry(request: NetworkRequest) -> dict[str, object]:
    unrecorded = {"httpVersion": "", "cookies": [], "headers": [], "headersSize": _UNKNOWN, "bodySize": _UNKNOWN}
    query = parse_qsl(request.url.partition("#")[0].partition("?")[2], keep_blank_values=True)
    return {
        "startedDateTime": request.at,
        "time": request.duration_ms or 0,
        "request": {
            **unrecorded,
            "method": request.method,
            "url": request.url,
            "queryString": [{"name": name, "value": value} for name, value in query],
        },
        "response": {
            **unrecorded,
            "status": request.status or 0,
            "statusText": "",
            "content": {"size": request.size, "mimeType": "x-unknown"},
            "redirectURL": "",
            "_transferSize": request.size,
            "_error": request.error,
        },
        "cache": {},
        "timings": {"send": 0, "wait": request.duration_ms or 0, "receive": 0},
        "_resourceType": request.type.lower(),
        "_tab": request.tab,
    }
