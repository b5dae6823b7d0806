"""Webhook endpoints and their deliveries in SQL."""

from typing import Any

from sqlalchemy import Connection, RowMapping, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.webhooks.tables import deliveries, webhooks
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_wire.base import Listing
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.ids import is_id
from cellwright_wire.webhooks import Delivery, DeliveryStatus, Webhook


def get_webhook(conn: Connection, workspace_id: str, webhook_id: str) -> Webhook:
    query = select(webhooks).where(webhooks.c.id == webhook_id, webhooks.c.workspace_id == workspace_id)
    row = conn.execute(query).mappings().first() if is_id(webhook_id) else None
    if row is None:
        raise NOT_FOUND("There is no such webhook in this workspace.")
    return describe_webhook(row)


def list_webhooks(conn: Connection, workspace_id: str, page: PageRequest) -> Listing[Webhook]:
    rows, cursor = fetch_page(
        conn, select(webhooks).where(webhooks.c.workspace_id == workspace_id), webhooks.c.id, page
    )
    return Listing(data=[describe_webhook(row) for row in rows], next_cursor=cursor)


def get_delivery(conn: Connection, workspace_id: str, webhook_id: str, delivery_id: str) -> Delivery:
    get_webhook(conn, workspace_id, webhook_id)
    query = select(deliveries).where(deliveries.c.id == delivery_id, deliveries.c.webhook_id == webhook_id)
    row = conn.execute(query).mappings().first() if is_id(delivery_id) else None
    if row is None:
        raise NOT_FOUND("This webhook has no such delivery.")
    return Delivery.model_validate(row)


def list_deliveries(
    conn: Connection, workspace_id: str, webhook_id: str, status: DeliveryStatus | None, page: PageRequest
) -> Listing[Delivery]:
    get_webhook(conn, workspace_id, webhook_id)
    query = select(deliveries).where(deliveries.c.webhook_id == webhook_id)
    rows, cursor = fetch_page(
        conn, query.where(deliveries.c.status == status) if status else query, deliveries.c.id, page
    )
    return Listing(data=[Delivery.model_validate(row) for row in rows], next_cursor=cursor)


def update_webhook(
    conn: Connection, caller: Caller, webhook_id: str, values: dict[str, Any], action: str, details: dict[str, Any]
) -> Webhook:
    get_webhook(conn, caller.workspace_id, webhook_id)
    if values:
        conn.execute(webhooks.update().where(webhooks.c.id == webhook_id).values(values))
        record(conn, caller, action, webhook_id, details)
    return get_webhook(conn, caller.workspace_id, webhook_id)


def describe_webhook(row: RowMapping) -> Webhook:
    return Webhook.model_validate({**row, "enabled": row["disabled_reason"] is None})
