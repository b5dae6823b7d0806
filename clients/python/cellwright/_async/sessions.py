"""Creating and finding sessions."""

from collections.abc import AsyncIterator, Mapping
from datetime import date
from typing import Unpack

from cellwright._async.session import AsyncSession
from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright.options import SessionArguments
from cellwright_wire.fleet import WarmBrowsers, WarmOptions
from cellwright_wire.sessions import Session as SessionInfo
from cellwright_wire.sessions import SessionOptions, Status


class AsyncSessions:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(self, url: str | None = None, **options: Unpack[SessionArguments]) -> AsyncSession:
        body = as_json(build(SessionOptions, {"url": url, **options}))
        return self._handle(await self._transport.call(SessionInfo, "POST", "/v1/sessions", json=body))

    async def get(self, session_id: str) -> AsyncSession:
        session = self.attach(session_id)
        await session.refresh()
        return session

    def attach(self, session_id: str) -> AsyncSession:
        """A handle that has made no request yet."""
        return AsyncSession(self._transport, session_id)

    async def list(
        self,
        *,
        status: Status | None = None,
        metadata: Mapping[str, str | float | bool] | None = None,
        failed: bool | None = None,
        start: date | str | None = None,
        end: date | str | None = None,
    ) -> AsyncIterator[AsyncSession]:
        """Newest first. `start` and `end` bound when they were created."""
        filters = {f"metadata.{name}": value for name, value in (metadata or {}).items()}
        query = {"status": status, "failed": failed, "from": start and str(start), "to": end and str(end), **filters}
        async for info in self._transport.pages(SessionInfo, "/v1/sessions", query):
            yield self._handle(info)

    async def warm(self, count: int, *, for_s: int | None = None, region: str | None = None) -> WarmBrowsers:
        """Has browsers started ahead of a burst of sessions, and waits for them."""
        body = as_json(build(WarmOptions, {"count": count, "for_s": for_s, "region": region}))
        return await self._transport.call(WarmBrowsers, "POST", "/v1/warm-browsers", json=body)

    def _handle(self, info: SessionInfo) -> AsyncSession:
        return AsyncSession(self._transport, info.id, info)
