"""The SDK's entry point."""

from typing import Self

import httpx2

from cellwright._async.approvals import AsyncApprovals
from cellwright._async.audit import AsyncAudit
from cellwright._async.crawls import AsyncCrawls
from cellwright._async.credentials import AsyncCredentials
from cellwright._async.extensions import AsyncExtensions
from cellwright._async.keys import AsyncKeys
from cellwright._async.live import AsyncLiveLinks
from cellwright._async.profiles import AsyncProfiles
from cellwright._async.recordings import AsyncRecordings
from cellwright._async.routines import AsyncRoutines, AsyncRuns, AsyncSchedules
from cellwright._async.scrape import AsyncScraper
from cellwright._async.sessions import AsyncSessions
from cellwright._async.tools import AsyncTools
from cellwright._async.transport import AsyncTransport
from cellwright._async.usage import AsyncUsageReports
from cellwright._async.webhooks import AsyncWebhooks
from cellwright._async.workspace import AsyncWorkspace
from cellwright.config import load_config
from cellwright.retries import DEFAULT_RETRY_S


class AsyncCellwright:
    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        retry_s: float = DEFAULT_RETRY_S,
        transport: httpx2.AsyncBaseTransport | None = None,
    ) -> None:
        """Defaults come from CELLWRIGHT_URL and CELLWRIGHT_API_KEY, or else from what `cellwright up` saved.

        `retry_s` is how long a call keeps trying while the service is full or a part of it restarts.
        """
        self.transport = AsyncTransport(load_config(url, api_key), retry_s, transport)
        self.sessions = AsyncSessions(self.transport)
        self.profiles = AsyncProfiles(self.transport)
        self.extensions = AsyncExtensions(self.transport)
        self.recordings = AsyncRecordings(self.transport)
        self.routines = AsyncRoutines(self.transport)
        self.runs = AsyncRuns(self.transport)
        self.schedules = AsyncSchedules(self.transport)
        self.crawls = AsyncCrawls(self.transport)
        self.credentials = AsyncCredentials(self.transport)
        self.approvals = AsyncApprovals(self.transport)
        self.keys = AsyncKeys(self.transport)
        self.workspace = AsyncWorkspace(self.transport)
        self.usage = AsyncUsageReports(self.transport)
        self.webhooks = AsyncWebhooks(self.transport)
        self.audit = AsyncAudit(self.transport)
        self.live = AsyncLiveLinks(self.transport)
        self.tools = AsyncTools(self.transport).load
        scraper = AsyncScraper(self.transport)
        self.scrape, self.scrape_many = scraper.scrape, scraper.scrape_many

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Closes the client's connections. Sessions go on."""
        await self.transport.close()
