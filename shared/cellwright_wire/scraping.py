"""One call from a URL to what its page holds."""

from pydantic import Field, field_validator

from cellwright_wire.actions import DEFAULT_TIMEOUT_MS, Wait
from cellwright_wire.base import Url
from cellwright_wire.errors import ErrorCode
from cellwright_wire.reading import Extract
from cellwright_wire.sessions import BrowserOptions, Tier

PAGE_UNRESPONSIVE = ErrorCode("page_unresponsive", 422)

MAX_SCRAPE_MS = 90_000


class PageOptions(BrowserOptions, Extract):
    """How a page is opened and read, by a scrape or by a crawl."""

    tier: Tier = "shared"
    wait: Wait | int | None = Field(None, description="What to wait for once the page has settled. A number is ms.")
    timeout_ms: int = Field(DEFAULT_TIMEOUT_MS, ge=1, le=MAX_SCRAPE_MS)

    @field_validator("wait")
    @classmethod
    def _as_action(cls, wait: Wait | int | None) -> Wait | None:
        return Wait(ms=wait) if isinstance(wait, int) else wait


class ScrapeOptions(PageOptions):
    url: Url
