"""Ways to read a page without changing it."""

from collections.abc import Mapping
from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field, StringConstraints

from cellwright_wire.actions import Short
from cellwright_wire.base import Name, Reply, Request
from cellwright_wire.waking import WakeNews

DEFAULT_MAX_CHARS = 8000
MAX_CHARS = 2_000_000
MAX_PAGE_CHARS = 32_000_000
MAX_LOG_ENTRIES = 1000
MAX_SCREENSHOT_PIXELS = 40_000_000
MAX_PDF_BYTES = 100 * 2**20
READ_TIMEOUT_S = 30


class SnapshotQuery(Request):
    mode: Literal["interactive", "full"] = "interactive"
    find: Short | None = None
    ref: Short | None = None
    cursor: Short | None = None
    max_chars: int = Field(DEFAULT_MAX_CHARS, ge=200, le=MAX_CHARS)
    tab: Name | None = None


class Snapshot(WakeNews):
    url: str
    title: str
    snapshot: str
    next_cursor: str | None = None

    def __str__(self) -> str:
        return self.snapshot


class ScreenshotQuery(Request):
    format: Literal["png", "jpeg", "webp"] = "png"
    quality: int = Field(80, ge=1, le=100)
    clip: Annotated[str, StringConstraints(max_length=100)] | None = Field(None, description="x,y,width,height")
    full_page: bool = False
    ref: Short | None = Field(None, description="Only this element.")
    labels: bool = Field(False, description="Draw each ref on its element.")
    max_side: int | None = Field(None, ge=100, le=16_384, description="Scale down until neither side is longer.")
    tab: Name | None = None


SCALE_HEADER = "Cellwright-Scale"
"""On a screenshot: image pixels per CSS pixel."""


class PdfQuery(Request):
    paper: Literal["letter", "legal", "a3", "a4", "a5"] = "letter"
    landscape: bool = False
    tab: Name | None = None


class ContentQuery(Request):
    format: Literal["markdown", "text", "html"] = "markdown"
    main_content: bool = False
    ref: Short | None = Field(None, description="Only this element and what is in it.")
    cursor: Short | None = None
    max_chars: int = Field(50_000, ge=200, le=MAX_CHARS)
    tab: Name | None = None


class Content(WakeNews):
    url: str
    title: str
    content: str
    next_cursor: str | None = None

    def __str__(self) -> str:
        return self.content


class LogQuery(Request):
    errors: bool = Field(False, description="Only errors, or only requests that failed.")
    cursor: Annotated[str, StringConstraints(pattern=r"^\d{1,15}$")] | None = None
    limit: int = Field(200, ge=1, le=MAX_LOG_ENTRIES)
    tab: Name | None = None


class LogEntry(Reply):
    id: int
    at: datetime
    tab: str | None


class ConsoleMessage(LogEntry):
    level: str = Field(description="debug, log, info, warning or error. An uncaught exception is an error.")
    text: str
    url: str = ""
    line: int | None = None


class NetworkRequest(LogEntry):
    method: str
    url: str
    type: str
    status: int | None = None
    error: str | None = None
    size: int = 0
    duration_ms: int | None = Field(None, description="Null until the request has ended.")


def is_error(entry: Mapping[str, Any]) -> bool:
    """Whether a console message or a request is one that `LogQuery.errors` asks for."""
    return entry.get("level") == "error" or bool(entry.get("error")) or (entry.get("status") or 0) >= 400


Format = Literal["markdown", "text", "html", "links", "screenshot", "pdf"]


class Extract(Request):
    formats: list[Format] = Field(["markdown"], max_length=20)
    main_content: bool = False
    full_page: bool = False


class Link(Reply):
    url: str
    text: str


class Extracted(Reply):
    url: str
    title: str
    status: int | None = Field(description="The site's HTTP status for the main document.")
    content_type: str = "text/html"
    settled: bool = Field(True, description="False if the page was still loading when its time ran out.")
    description: str = ""
    markdown: str | None = None
    text: str | None = None
    html: str | None = None
    links: list[Link] | None = None
    screenshot: str | None = Field(None, description="A PNG, in base64.")
    pdf: str | None = Field(None, description="In base64.")
