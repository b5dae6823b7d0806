"""What the plane asks of a node for a scrape, and for each page of a crawl."""

from pydantic import BaseModel

from cellwright_wire.actions import Wait
from cellwright_wire.reading import Extract, Extracted


class Visit(Extract):
    url: str
    wait: Wait | None = None
    timeout_ms: int
    signed_in: bool
    """Whether the browser holds someone's login. A page that any stranger could open needs no approval."""
    finds_links: bool = True
    """False for a crawl's page at `max_depth`, whose links will not be followed."""


class Found(BaseModel):
    url: str
    acts: bool = False
    """Whether following it may sign out, or change something. Judged only for a visit that is signed in."""
    steps_in_time: bool = False
    """Whether its words are such as "Next month"."""


class Visited(BaseModel):
    """The reply for a crawl. The page is null if the address was that of a robots.txt file or a sitemap."""

    status: int | None
    retry_after: str = ""
    page: Extracted | None = None
    links: list[Found] = []
    digest: str = ""
    undated_digest: str = ""
    """Of its text, without numbers and the names of days and months."""
    robots: str = ""
    sitemaps: list[str] = []
