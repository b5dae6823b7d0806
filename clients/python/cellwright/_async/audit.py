"""The audit log."""

from collections.abc import AsyncIterator
from datetime import date
from typing import TypedDict, Unpack

from cellwright._async.transport import AsyncTransport
from cellwright._async.usage import period
from cellwright_wire.audit import AuditEntry


class AuditFilters(TypedDict, total=False):
    action: str
    actor_id: str
    subject: str
    q: str


class AsyncAudit:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    def list(
        self, start: date | str | None = None, end: date | str | None = None, **filters: Unpack[AuditFilters]
    ) -> AsyncIterator[AuditEntry]:
        """Newest first."""
        return self._transport.pages(AuditEntry, "/v1/audit", {**period(start, end), **filters})

    async def export(
        self, start: date | str | None = None, end: date | str | None = None, **filters: Unpack[AuditFilters]
    ) -> str:
        """As CSV."""
        return (await self._transport.send("GET", "/v1/audit/export", params={**period(start, end), **filters})).text
