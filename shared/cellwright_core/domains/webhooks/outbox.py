"""The outbox. An event is written in the transaction that caused it, once for each endpoint that wants it."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json
from sqlalchemy import Connection, bindparam, select

from cellwright_core.domains.webhooks.tables import deliveries, webhooks
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_wire.ids import new_id
from cellwright_wire.webhooks import EventType

DELIVER = TaskKind("deliver_webhook", "deliveries")

# The lock makes deleting an endpoint wait, where it would otherwise fail the transaction that emits.
_LISTENING = (
    select(webhooks.c.id, webhooks.c.events)
    .where(webhooks.c.workspace_id == bindparam("workspace_id"), webhooks.c.disabled_reason.is_(None))
    .with_for_update(read=True, key_share=True)
)


def emit(conn: Connection, workspace_id: str, event_type: EventType, data: BaseModel | Mapping[str, Any]) -> None:
    """`data` leaves the platform, so it must hold no secret and no ticket. With no endpoint this is one look-up."""
    endpoints = conn.execute(_LISTENING, {"workspace_id": workspace_id})
    if listening := [endpoint.id for endpoint in endpoints if not endpoint.events or event_type in endpoint.events]:
        event_id, body = new_event(workspace_id, event_type, data)
        for webhook_id in listening:
            add_delivery(conn, webhook_id, event_id, event_type, body)


def new_event(workspace_id: str, event_type: str, data: BaseModel | Mapping[str, Any]) -> tuple[str, str]:
    """Its id and its body, which every attempt sends unchanged."""
    event_id = new_id("evt")
    event = {"id": event_id, "type": event_type, "timestamp": now(), "workspace_id": workspace_id, "data": data}
    return event_id, to_json(event).decode()


def add_delivery(conn: Connection, webhook_id: str, event_id: str, event_type: str, body: str) -> str:
    delivery_id, created_at = new_id("dlv"), now()
    conn.execute(
        deliveries.insert(),
        {
            "id": delivery_id,
            "webhook_id": webhook_id,
            "event_id": event_id,
            "event_type": event_type,
            "body": body,
            "status": "pending",
            "attempts": [],
            "next_attempt_at": created_at,
            "created_at": created_at,
        },
    )
    add_task(conn, DELIVER, delivery_id)
    return delivery_id
