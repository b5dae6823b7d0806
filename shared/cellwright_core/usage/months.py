"""Browser time in a calendar month (UTC), which is what a plan's hours bound."""

from datetime import datetime

from sqlalchemy import Connection, select

from cellwright_core.sessions.tables import is_live, sessions
from cellwright_core.store.schema import now, upsert
from cellwright_core.usage.tables import monthly_usage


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
    starts = conn.scalars(select(sessions.c.created_at).where(sessions.c.workspace_id == workspace_id, is_live))
    return closed + float(sum((moment - start).total_seconds() for start in starts))
