"""Crawls: a whole site, a scrape for each page."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from cellwright_wire.base import Printable, Reply, Request, Url
from cellwright_wire.errors import ErrorCode
from cellwright_wire.reading import Extracted
from cellwright_wire.results import ActionFailure
from cellwright_wire.scraping import PageOptions

HTTP_STATUS = ErrorCode("http_status", 422)
ROBOTS_DISALLOWED = ErrorCode("robots_disallowed", 403)

MAX_CRAWLED_URL_CHARS = 2000
Pattern = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500), Printable]
CrawlStatus = Literal["queued", "running", "succeeded", "failed"]


class CrawlOptions(PageOptions):
    urls: list[Annotated[Url, Printable]] = Field(min_length=1, max_length=1000)
    max_depth: int | None = Field(None, ge=0, le=100_000, description="How many links away from `urls` to go.")
    max_pages: int = Field(1000, ge=1, le=100_000)
    include: list[Pattern] = Field(
        [], max_length=100, description="In a pattern, `*` is any text, and a leading / is the start of the path."
    )
    exclude: list[Pattern] = Field([], max_length=100)
    links_only: bool = Field(False, description="Map the site: keep each page's links, and none of its content.")
    obey_robots: bool = True
    sitemaps: bool = True
    concurrency: int = Field(4, ge=1, le=32)
    requests_per_s: float = Field(20, ge=0.001, le=1000, description="Pages a second, for each host.")

    @model_validator(mode="after")
    def _can_be_crawled(self) -> Self:
        if any(url == "about:blank" or len(url) > MAX_CRAWLED_URL_CHARS for url in self.urls):
            raise ValueError(f"each of urls is an http or https address of up to {MAX_CRAWLED_URL_CHARS} characters")
        if self.profile and self.profile.save and "save" in self.profile.model_fields_set:
            raise ValueError("a crawl only reads its profile, so it cannot save it")
        if self.profile:
            self.profile = self.profile.model_copy(update={"save": False})
        return self

    def ends_at(self, depth: int) -> bool:
        return self.max_depth is not None and depth >= self.max_depth


class Crawl(Reply):
    id: str
    status: CrawlStatus
    urls: list[str]
    max_pages: int
    pages_queued: int = 0
    pages_succeeded: int = 0
    pages_failed: int = 0
    skipped: dict[str, int] = Field({}, description="How many addresses were passed over, by the reason.")
    complete: bool = Field(False, description="Whether it ended because no page was left, and not at max_pages.")
    error: ActionFailure | None = None
    created_at: datetime
    started_at: datetime | None = None
    ended_at: datetime | None = None


class CrawledPage(Extracted):
    position: int = Field(description="From 1, in the order that pages ended. As a `cursor` it gives the later ones.")
    requested_url: str
    depth: int
    error: ActionFailure | None = None


class CrawledPagesQuery(Request):
    cursor: Annotated[str, StringConstraints(pattern=r"^\d{1,9}$")] | None = None
    limit: int = Field(50, ge=1, le=1000)
    content: bool = Field(True, description="If false, each page is listed without its content.")
