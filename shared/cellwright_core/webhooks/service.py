"""A workspace's webhook endpoints, and their delivery log."""

import asyncio
import base64
import secrets
from contextlib import suppress
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, RowMapping, func, select

from cellwright_core.audit.service import record
from cellwright_core.keys.auth import Caller
from cellwright_core.plane import Plane
from cellwright_core.store.paging import PageRequest, fetch_page
from cellwright_core.store.schema import now
from cellwright_core.webhooks.outbox import add_delivery, new_event
from cellwright_core.webhooks.sending import checked_target
from cellwright_core.webhooks.settings import webhook_settings
from cellwright_core.webhooks.tables import deliveries, webhooks
from cellwright_core.workspaces.service import lock_workspace
from cellwright_wire.addresses import NAME_NOT_RESOLVED
from cellwright_wire.base import Listing
from cellwright_wire.errors import CONFLICT, NOT_FOUND, CellwrightError
from cellwright_wire.ids import is_id, new_id
from cellwright_wire.webhooks import Delivery, DeliveryStatus, NewWebhook, Webhook, WebhookChanges, WebhookOptions

_RESOLVE_S = 2


async def create_webhook(plane: Plane, caller: Caller, options: WebhookOptions) -> NewWebhook:
    await _refuse_if_blocked(plane, options.url)
    webhook_id = new_id("whk")
    secret, sealed = await _new_secret(plane, caller.workspace_id, webhook_id)

    def insert(conn: Connection) -> Webhook:
        lock_workspace(conn, caller.workspace_id)
        most = webhook_settings().max_webhooks
        if (
            conn.execute(select(func.count()).where(webhooks.c.workspace_id == caller.workspace_id)).scalar_one()
            >= most
        ):
            raise CONFLICT(f"A workspace may have {most} webhooks. Delete one first.")
        ours = {"id": webhook_id, "workspace_id": caller.workspace_id, "sealed_secret": sealed, "created_at": now()}
        conn.execute(webhooks.insert(), options.model_dump() | ours)
        record(conn, caller, "webhook.created", webhook_id, _for_audit(options.model_dump()))
        return get_webhook(conn, caller.workspace_id, webhook_id)

    return NewWebhook(secret=secret, **(await plane.db.write(insert)).model_dump())


def get_webhook(conn: Connection, workspace_id: str, webhook_id: str) -> Webhook:
    query = select(webhooks).where(webhooks.c.id == webhook_id, webhooks.c.workspace_id == workspace_id)
    row = conn.execute(query).mappings().first() if is_id(webhook_id) else None
    if row is None:
        raise NOT_FOUND("There is no such webhook in this workspace.")
    return _describe(row)


def list_webhooks(conn: Connection, workspace_id: str, page: PageRequest) -> Listing[Webhook]:
    rows, cursor = fetch_page(
        conn, select(webhooks).where(webhooks.c.workspace_id == workspace_id), webhooks.c.id, page
    )
    return Listing(data=[_describe(row) for row in rows], next_cursor=cursor)


async def change_webhook(plane: Plane, caller: Caller, webhook_id: str, changes: WebhookChanges) -> Webhook:
    values = changes.model_dump(exclude_none=True, exclude={"enabled"})
    if "description" in changes.model_fields_set:
        values["description"] = changes.description
    if changes.url:
        await _refuse_if_blocked(plane, changes.url)
        values["failing_since"] = None
    if changes.enabled is not None:
        values |= {"disabled_reason": None if changes.enabled else "It was turned off.", "failing_since": None}
    details = _for_audit(changes.model_dump(exclude_unset=True))
    return await plane.db.write(_update, caller, webhook_id, values, "webhook.changed", details)


async def rotate_secret(plane: Plane, caller: Caller, webhook_id: str, overlap_s: int) -> NewWebhook:
    secret, sealed = await _new_secret(plane, caller.workspace_id, webhook_id)
    values = {
        "sealed_previous": webhooks.c.sealed_secret,
        "previous_until": now() + timedelta(seconds=overlap_s),
        "sealed_secret": sealed,
    }
    details = {"overlap_s": overlap_s}
    webhook = await plane.db.write(_update, caller, webhook_id, values, "webhook.secret_rotated", details)
    return NewWebhook(secret=secret, **webhook.model_dump())


def delete_webhook(conn: Connection, caller: Caller, webhook_id: str) -> Webhook:
    webhook = get_webhook(conn, caller.workspace_id, webhook_id)
    conn.execute(webhooks.delete().where(webhooks.c.id == webhook_id))
    record(conn, caller, "webhook.deleted", webhook_id, _for_audit({"url": webhook.url}))
    return webhook


def ping(conn: Connection, workspace_id: str, webhook_id: str) -> Delivery:
    event_id, body = new_event(workspace_id, "ping", {"webhook_id": webhook_id})
    return _send(conn, workspace_id, webhook_id, event_id, "ping", body)


def redeliver(conn: Connection, workspace_id: str, webhook_id: str, delivery_id: str) -> Delivery:
    first = get_delivery(conn, workspace_id, webhook_id, delivery_id)
    return _send(conn, workspace_id, webhook_id, first.event_id, first.event_type, first.body)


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


def _send(conn: Connection, workspace_id: str, webhook_id: str, event_id: str, event_type: str, body: str) -> Delivery:
    webhook = get_webhook(conn, workspace_id, webhook_id)
    if not webhook.enabled:
        raise CONFLICT(f"This webhook is disabled. {webhook.disabled_reason} Enable it first.")
    return get_delivery(conn, workspace_id, webhook_id, add_delivery(conn, webhook_id, event_id, event_type, body))


def _update(
    conn: Connection, caller: Caller, webhook_id: str, values: dict[str, Any], action: str, details: dict[str, Any]
) -> Webhook:
    get_webhook(conn, caller.workspace_id, webhook_id)
    if values:
        conn.execute(webhooks.update().where(webhooks.c.id == webhook_id).values(values))
        record(conn, caller, action, webhook_id, details)
    return get_webhook(conn, caller.workspace_id, webhook_id)


async def _new_secret(plane: Plane, workspace_id: str, webhook_id: str) -> tuple[str, bytes]:
    secret = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    return secret, await plane.secrets.seal(workspace_id, webhook_id, secret.encode())


async def _refuse_if_blocked(plane: Plane, url: str) -> None:
    """A courtesy, since each delivery checks again. A name may well not resolve yet."""
    with suppress(TimeoutError):
        try:
            await asyncio.wait_for(checked_target(plane, url), _RESOLVE_S)
        except CellwrightError as error:
            if not NAME_NOT_RESOLVED.matches(error):
                raise


def _for_audit(fields: dict[str, Any]) -> dict[str, Any]:
    """A URL's path or query often holds a token."""
    url = fields.pop("url", None)
    return fields | {"host": urlsplit(url).netloc} if url else fields


def _describe(row: RowMapping) -> Webhook:
    return Webhook.model_validate({**row, "enabled": row["disabled_reason"] is None})
