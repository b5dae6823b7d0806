"""What the workspace used."""

from datetime import date

from cellwright._async.transport import AsyncTransport
from cellwright_wire.usage import Usage


def period(start: date | str | None, end: date | str | None) -> dict[str, str | None]:
    bounds = {"from": start, "to": end}
    return {name: bound.isoformat() if isinstance(bound, date) else bound for name, bound in bounds.items()}


class AsyncUsageReports:
    """`start` and `end` are dates, both included, or times. By default, this calendar month (UTC) so far."""

    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def get(self, start: date | str | None = None, end: date | str | None = None) -> Usage:
        return await self._transport.call(Usage, "GET", "/v1/usage", params=period(start, end))

    async def export(self, start: date | str | None = None, end: date | str | None = None) -> str:
        """CSV, with a row for each day and key."""
        return (await self._transport.send("GET", "/v1/usage/export", params=period(start, end))).text
