"""Ways to read a page without changing it."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from cellwright_wire.actions import Short
from cellwright_wire.base import Name, Reply, Request

DEFAULT_MAX_CHARS = 8000
MAX_CHARS = 2_000_000


class SnapshotQuery(Request):
    mode: Literal["interactive", "full"] = "interactive"
    find: Short | None = None
    ref: Short | None = None
    cursor: Short | None = None
    max_chars: int = Field(DEFAULT_MAX_CHARS, ge=200, le=MAX_CHARS)
    tab: Name | None = None


class Snapshot(Reply):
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
    cursor: Short | None = None
    max_chars: int = Field(50_000, ge=200, le=MAX_CHARS)
    tab: Name | None = None


class Content(Reply):
    url: str
    title: str
    content: str
    next_cursor: str | None = None

    def __str__(self) -> str:
        return self.content
