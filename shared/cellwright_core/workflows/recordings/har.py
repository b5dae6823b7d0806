"""A recording's requests as HAR 1.2. Cookies and bodies are never recorded, so they are empty."""

from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import parse_qsl

import orjson
from pydantic import BaseModel

from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.infra.database.paging import MAX_LIMIT, PageRequest
from cellwright_core.plane import Plane
from cellwright_core.workflows.recordings.replay import list_events
from cellwright_wire.reading import NetworkRequest

_UNKNOWN = -1


class _Exchange(BaseModel):
    """The `http` of a `request` event. Recordings from earlier releases have none."""

    protocol: str = ""
    content_type: str = ""
    request_headers: list[tuple[str, str]] = []
    response_headers: list[tuple[str, str]] = []


async def open_har(plane: Plane, session: SessionRow) -> AsyncIterator[bytes]:
    """It reads the first page before it returns, so that a missing recording is an error and not a cut file."""
    first = await list_events(plane, session, ["request"], PageRequest(None, MAX_LIMIT))

    async def chunks() -> AsyncIterator[bytes]:
        creator = orjson.dumps({"name": "Cellwright", "version": "1"})
        yield b'{"log":{"version":"1.2","creator":' + creator + b',"entries":['
        page, separator = first, b""
        while page.data:
            entries = (_entry(event.data) for event in page.data)
            yield separator + b",".join(map(orjson.dumps, entries))
            if not page.next_cursor:
                break
            page = await list_events(plane, session, ["request"], PageRequest(page.next_cursor, MAX_LIMIT))
            separator = b","
        yield b"]}}"

    return chunks()


def _entry(event: dict[str, Any]) -> dict[str, object]:
    request = NetworkRequest.model_validate(event)
    http = _Exchange.model_validate({} if event.get("truncated") else event.get("http", {}))
    common = {"httpVersion": http.protocol, "cookies": [], "headersSize": _UNKNOWN, "bodySize": _UNKNOWN}
    query = parse_qsl(request.url.partition("#")[0].partition("?")[2], keep_blank_values=True)
    return {
        "startedDateTime": request.at,
        "time": request.duration_ms or 0,
        "request": {
            **common,
            "method": request.method,
            "url": request.url,
            "headers": _pairs(http.request_headers),
            "queryString": _pairs(query),
        },
        "response": {
            **common,
            "headers": _pairs(http.response_headers),
            "status": request.status or 0,
            "statusText": "",
            "content": {"size": request.size, "mimeType": http.content_type or "x-unknown"},
            "redirectURL": next((value for name, value in http.response_headers if name.lower() == "location"), ""),
            "_transferSize": request.size,
            "_error": request.error,
        },
        "cache": {},
        "timings": {"send": 0, "wait": request.duration_ms or 0, "receive": 0},
        "_resourceType": request.type.lower(),
        "_tab": request.tab,
    }


def _pairs(pairs: list[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]
