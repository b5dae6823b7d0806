from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, ForeignKey, Index, Integer, LargeBinary, String, Table

from cellwright_core.infra.database.schema import Moment, metadata, workspace_column


def _crawl_column() -> Column[str]:
    return Column("crawl_id", String, ForeignKey("crawls.id", ondelete="CASCADE"), primary_key=True)


# Every change to a crawl's pages and hosts is made with this row locked.
crawls = Table(
    "crawls",
    metadata,
    Column("id", String, primary_key=True),
    workspace_column(),
    Column("key_id", String, nullable=False),
    Column("status", String, nullable=False),
    # Its options, which may hold a proxy's password. Erased when it ends.
    Column("sealed", LargeBinary),
    Column("urls", JSON, nullable=False),
    Column("sites", JSON, nullable=False),
    *(
        Column(name, Integer, nullable=False)
        for name in ("max_pages", "pages_queued", "pages_succeeded", "pages_failed", "addresses")
    ),
    Column("stored_bytes", BigInteger, nullable=False),
    Column("skipped", JSON, nullable=False),
    Column("complete", Boolean, nullable=False),
    Column("error", JSON(none_as_null=True)),
    Column("created_at", Moment, nullable=False),
    Column("started_at", Moment),
    Column("ended_at", Moment, index=True),
    Index(None, "workspace_id", "id"),
)

# The frontier, and the results.
crawl_pages = Table(
    "crawl_pages",
    metadata,
    _crawl_column(),
    # The same for every spelling of one address.
    Column("key", String, primary_key=True),
    Column("url", String, nullable=False),
    Column("origin", String, nullable=False),
    # page, robots or sitemap
    Column("kind", String, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("number", Integer, nullable=False),
    # queued <-> running -> ended or skipped
    Column("status", String, nullable=False),
    Column("worker", Integer),
    Column("claims", Integer, nullable=False),
    Column("failures", Integer, nullable=False),
    Column("not_before", Float, nullable=False),
    Column("is_dated", Boolean, nullable=False),
    # How many pages in a row, on the way to this one, had nothing new.
    Column("repeats", Integer, nullable=False),
    Column("digest", String),
    Column("position", Integer),
    Column("error", JSON(none_as_null=True)),
    Column("sealed", LargeBinary),
    Index(None, "crawl_id", "status", "depth", "number"),
    Index(None, "crawl_id", "position"),
    Index(None, "crawl_id", "digest"),
)

crawl_hosts = Table(
    "crawl_hosts",
    metadata,
    _crawl_column(),
    Column("origin", String, primary_key=True),
    # Null until its robots.txt has been asked for. Its pages wait for that.
    Column("robots", String),
    # Why its robots.txt could not be read, which rules out all of its pages.
    Column("error", JSON(none_as_null=True)),
    Column("next_at", Float, nullable=False),
    Column("least_gap_s", Float, nullable=False),
    Column("gap_s", Float, nullable=False),
)
