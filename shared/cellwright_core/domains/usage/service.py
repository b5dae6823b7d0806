"""Usage over a period, by day and by key."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, Date, Table, func, literal_column, select

from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.usage.tables import artifact_usage, session_usage
from cellwright_core.infra.database.schema import now
from cellwright_wire.periods import Period
from cellwright_wire.usage import Amounts, DayUsage, KeyUsage, Usage


class Line(NamedTuple):
    day: date
    key_id: str
    key_name: str
    amounts: Amounts


def report(conn: Connection, workspace_id: str, period: Period) -> Usage:
    start, end = _bounds(period)
    found = lines(conn, workspace_id, period)
    days: defaultdict[date, list[Line]] = defaultdict(list)
    by_key: defaultdict[tuple[str, str], list[Line]] = defaultdict(list)
    for line in found:
        days[line.day].append(line)
        by_key[line.key_id, line.key_name].append(line)
    stored = select(func.sum(artifact_usage.c.stored_bytes))
    stored = stored.where(artifact_usage.c.workspace_id == workspace_id, artifact_usage.c.at < end)
    return Usage(
        start=start,
        end=end,
        stored_bytes=int(conn.scalar(stored) or 0),
        by_day=[DayUsage(day=day, **_total(theirs)) for day, theirs in days.items()],
        by_key=[KeyUsage(key_id=key_id, key_name=name, **_total(theirs)) for (key_id, name), theirs in by_key.items()],
        **_total(found),
    )


def lines(conn: Connection, workspace_id: str, period: Period) -> list[Line]:
    """One for each day and key that had any use, oldest first. All of a person's web sessions count as one key."""
    start, end = _bounds(period)
    sums: defaultdict[tuple[date, str, str], dict[str, Any]] = defaultdict(dict)

    def add(table: Table, at: Column[datetime], **amounts: ColumnElement[Any]) -> None:
        in_utc = at if conn.dialect.name == "sqlite" else func.timezone(literal_column("'UTC'"), at)
        groups = [func.date(in_utc, type_=Date), keys.c.id, keys.c.name, keys.c.user_id, keys.c.web_session_id]
        query = select(*groups, *amounts.values()).join_from(table, keys, keys.c.id == table.c.key_id)
        query = query.where(table.c.workspace_id == workspace_id, at >= start, at < end).group_by(*groups)
        for day, key_id, name, user_id, web_session_id, *values in conn.execute(query):
            line = sums[day, user_id if web_session_id else key_id, name]
            for amount, value in zip(amounts, values, strict=True):
                line[amount] = line.get(amount, 0) + value

    closed, artifacts = session_usage.c, artifact_usage.c
    add(
        session_usage,
        closed.ended_at,
        sessions=func.count().filter(~closed.session_id.contains("/")),
        instance_seconds=func.sum(closed.instance_seconds),
        egress_bytes=func.sum(closed.egress_bytes),
    )
    add(
        artifact_usage,
        artifacts.at,
        artifact_downloads=func.sum(artifacts.downloads),
        download_bytes=func.sum(artifacts.download_bytes),
    )
    return [Line(*group, Amounts(**sums[group])) for group in sorted(sums)]


def _bounds(period: Period) -> tuple[datetime, datetime]:
    """By default, from the first of the month that the period ends in."""
    end = period.end or now()
    last = max(end, datetime(1970, 1, 2, tzinfo=UTC)) - datetime.resolution
    return period.start or datetime(last.year, last.month, 1, tzinfo=UTC), end


def _total(found: list[Line]) -> dict[str, Any]:
    total: Counter[str] = Counter()
    for line in found:
        total.update(line.amounts.model_dump())
    return {amount: round(value, 6) for amount, value in total.items()}
