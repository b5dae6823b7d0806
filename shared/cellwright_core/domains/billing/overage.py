"""Tells Stripe's meter of the seconds that a session ran past a paid plan's hours."""

from datetime import timedelta
from typing import TYPE_CHECKING

import structlog
from sqlalchemy import Connection, func, select

from cellwright_core.domains.billing.catalog import METER_EVENT, find_meter
from cellwright_core.domains.billing.stripe_client import with_stripe
from cellwright_core.domains.billing.tables import customers
from cellwright_core.domains.usage.tables import session_usage
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.repository import TaskKind

if TYPE_CHECKING:
    from stripe import StripeClient

log = structlog.get_logger()

REPORT_OVERAGE = TaskKind("report_overage", "deliveries")

_OLDEST_THAT_STRIPE_TAKES = timedelta(days=35)


async def report_overage(db: Database, session_id: str) -> None:
    ours = session_usage.c.session_id == session_id
    query = select(session_usage, customers.c.customer_id).where(ours, session_usage.c.unreported_overage_s > 0)
    query = query.join(customers, customers.c.workspace_id == session_usage.c.workspace_id)
    owed = await db.read(lambda conn: conn.execute(query).first())
    reported = {}
    if owed is not None and owed.ended_at < now() - _OLDEST_THAT_STRIPE_TAKES:
        log.error("overage is too old to bill", session=session_id, seconds=owed.unreported_overage_s)
    elif owed is not None:
        await with_stripe(
            lambda client: client.v1.billing.meter_events.create(
                {
                    "event_name": METER_EVENT,
                    "identifier": session_id,
                    "timestamp": int(owed.ended_at.timestamp()),
                    "payload": {"stripe_customer_id": owed.customer_id, "value": str(owed.unreported_overage_s)},
                },
                {"idempotency_key": f"overage {session_id}"},
            )
        )
        reported = {"reported_overage_s": owed.unreported_overage_s}

    def settle(conn: Connection) -> None:
        conn.execute(session_usage.update().where(ours).values(unreported_overage_s=None, **reported))

    await db.write(settle)


async def overage_is_counted(db: Database, workspace_id: str, customer_id: str) -> bool:
    """Stripe takes an event at once and counts it later. An invoice made in between leaves it out for good."""
    usage = session_usage.c
    seconds = func.coalesce(usage.reported_overage_s, usage.unreported_overage_s)
    since = (now() - _OLDEST_THAT_STRIPE_TAKES).replace(second=0, microsecond=0)
    query = select(func.sum(seconds), func.min(usage.ended_at), func.max(usage.ended_at))
    query = query.where(usage.workspace_id == workspace_id, usage.ended_at >= since, seconds > 0)
    owed_s, first, last = await db.read(lambda conn: conn.execute(query).one())
    if not owed_s:
        return True

    def counted_s(client: "StripeClient") -> float:
        if (meter_id := find_meter(client)) is None:
            return 0
        # Stripe wants whole minutes, and leaves out the end.
        start, end = int(first.timestamp()) // 60 * 60, int(last.timestamp()) // 60 * 60 + 60
        summaries = client.v1.billing.meters.event_summaries.list(
            meter_id, {"customer": customer_id, "start_time": start, "end_time": end}
        )
        return sum(summary.aggregated_value for summary in summaries.data)

    return bool(await with_stripe(counted_s) >= owed_s)
