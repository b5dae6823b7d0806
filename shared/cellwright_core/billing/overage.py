"""Tells Stripe's meter of the seconds that a session ran past a paid plan's hours."""

from datetime import timedelta

import structlog
from sqlalchemy import Connection, select

from cellwright_core.billing.catalog import METER_EVENT
from cellwright_core.billing.stripe_client import with_stripe
from cellwright_core.billing.tables import customers
from cellwright_core.plane import Plane
from cellwright_core.store.schema import now
from cellwright_core.tasks.service import TaskKind
from cellwright_core.usage.tables import session_usage

log = structlog.get_logger()

REPORT_OVERAGE = TaskKind("report_overage", "deliveries")

_OLDEST_THAT_STRIPE_TAKES = timedelta(days=35)


async def report_overage(plane: Plane, session_id: str) -> None:
    ours = session_usage.c.session_id == session_id
    query = select(session_usage, customers.c.customer_id).where(ours, session_usage.c.unreported_overage_s > 0)
    query = query.join(customers, customers.c.workspace_id == session_usage.c.workspace_id)
    owed = await plane.db.read(lambda conn: conn.execute(query).first())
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

    def settle(conn: Connection) -> None:
        conn.execute(session_usage.update().where(ours).values(unreported_overage_s=None))

    await plane.db.write(settle)
