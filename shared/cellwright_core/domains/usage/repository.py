"""Usage in SQL: browser time by calendar month (UTC), which a plan's hours bound, and stored and downloaded bytes."""

from datetime import datetime

from sqlalchemy import Connection, func, select

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.sessions.tables import is_live, sessions
from cellwright_core.domains.usage.tables import artifact_usage, monthly_usage
from cellwright_core.infra.database.schema import now, upsert
from cellwright_wire.ids import new_id


def month_of(moment: datetime) -> str:
    return f"{moment:%Y-%m}"


def add_to_month(conn: Connection, workspace_id: str, month: str, seconds: float) -> float:
    """Returns the month's new total."""
    total = monthly_usage.c.instance_seconds
    statement = upsert(conn, monthly_usage).values(workspace_id=workspace_id, month=month, instance_seconds=seconds)
    statement = statement.on_conflict_do_update(index_elements=["workspace_id", "month"], set_={total: total + seconds})
    return float(conn.execute(statement.returning(total)).scalar_one())


def seconds_this_month(conn: Connection, workspace_id: str) -> float:
    """Running sessions included."""
    moment = now()
    ours = (monthly_usage.c.workspace_id == workspace_id) & (monthly_usage.c.month == month_of(moment))
    closed: float = conn.scalar(select(monthly_usage.c.instance_seconds).where(ours)) or 0
    placed = select(func.coalesce(sessions.c.placed_at, sessions.c.created_at))
    starts = conn.scalars(placed.where(sessions.c.workspace_id == workspace_id, is_live, sessions.c.slept_at.is_(None)))
    return closed + float(sum((moment - start).total_seconds() for start in starts))


def meter_stored_bytes(conn: Connection, workspace_id: str, change: int) -> None:
    """Call it in the transaction that indexes an object, and with a negative change in the one that forgets it."""
    conn.execute(
        artifact_usage.insert(),
        {"id": new_id("use"), "workspace_id": workspace_id, "at": now(), "stored_bytes": change},
    )


def meter_download(conn: Connection, caller: Caller, size: int) -> None:
    whose = {"workspace_id": caller.workspace_id, "key_id": caller.key_id}
    conn.execute(
        artifact_usage.insert(), {"id": new_id("use"), **whose, "at": now(), "downloads": 1, "download_bytes": size}
    )
