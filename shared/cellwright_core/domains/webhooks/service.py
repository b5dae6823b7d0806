"""A workspace's webhook endpoints, and their delivery log."""

import asyncio
import base64
from contextlib import suppress
from datetime import timedelta
from secrets import token_bytes
from typing import Any
from urllib.parse import urlsplit

from sqlalchemy import Connection, func, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.webhooks.outbox import add_delivery, new_event
from cellwright_core.domains.webhooks.repository import get_delivery, get_webhook, update_webhook
from cellwright_core.domains.webhooks.settings import webhook_settings
from cellwright_core.domains.webhooks.tables import webhooks
from cellwright_core.domains.workspaces.repository import lock_workspace
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.outbound import checked_target
from cellwright_core.infra.secrets.service import Secrets
from cellwright_core.infra.settings import PlaneSettings
from cellwright_plumbing.addresses import NAME_NOT_RESOLVED
from cellwright_wire.errors import CONFLICT, CellwrightError
from cellwright_wire.ids import new_id
from cellwright_wire.webhooks import Delivery, NewWebhook, Webhook, WebhookChanges, WebhookOptions

_RESOLVE_S = 2


async def create_webhook(
    db: Database, secrets: Secrets, settings: PlaneSettings, caller: Caller, options: WebhookOptions
) -> NewWebhook:
    await _refuse_if_blocked(settings, options.url)
    webhook_id = new_id("whk")
    secret, sealed = await _new_secret(secrets, caller.workspace_id, webhook_id)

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

    return NewWebhook(secret=secret, **(await db.write(insert)).model_dump())


async def change_webhook(
    db: Database, settings: PlaneSettings, caller: Caller, webhook_id: str, changes: WebhookChanges
) -> Webhook:
    values = changes.model_dump(exclude_none=True, exclude={"enabled", "expected"})
    if "description" in changes.model_fields_set:
        values["description"] = changes.description
    if changes.url:
        await _refuse_if_blocked(settings, changes.url)
    details = _for_audit(changes.model_dump(exclude_unset=True, exclude={"expected"}))

    def change(conn: Connection) -> Webhook:
        lock_workspace(conn, caller.workspace_id)
        before = get_webhook(conn, caller.workspace_id, webhook_id)
        changes.require_fresh(before, "webhook")
        news = {name: value for name, value in values.items() if value != getattr(before, name)}
        if changes.enabled not in (None, before.enabled):
            news["disabled_reason"] = None if changes.enabled else "It was turned off."
        if news.keys() & {"url", "disabled_reason"}:
            news["failing_since"] = None
        return update_webhook(conn, caller, webhook_id, news, "webhook.changed", details)

    return await db.write(change)


async def rotate_secret(db: Database, secrets: Secrets, caller: Caller, webhook_id: str, overlap_s: int) -> NewWebhook:
    secret, sealed = await _new_secret(secrets, caller.workspace_id, webhook_id)
    values = {
        "sealed_previous": webhooks.c.sealed_secret,
        "previous_until": now() + timedelta(seconds=overlap_s),
        "sealed_secret": sealed,
    }
    details = {"overlap_s": overlap_s}
    webhook = await db.write(update_webhook, caller, webhook_id, values, "webhook.secret_rotated", details)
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


def _send(conn: Connection, workspace_id: str, webhook_id: str, event_id: str, event_type: str, body: str) -> Delivery:
    webhook = get_webhook(conn, workspace_id, webhook_id)
    if not webhook.enabled:
        raise CONFLICT(f"This webhook is disabled. {webhook.disabled_reason} Enable it first.")
    return get_delivery(conn, workspace_id, webhook_id, add_delivery(conn, webhook_id, event_id, event_type, body))


async def _new_secret(secrets: Secrets, workspace_id: str, webhook_id: str) -> tuple[str, bytes]:
    secret = f"whsec_{base64.b64encode(token_bytes(32)).decode()}"
    return secret, await secrets.seal(workspace_id, webhook_id, secret.encode())


async def _refuse_if_blocked(settings: PlaneSettings, url: str) -> None:
    """A courtesy, since each delivery checks again. A name may well not resolve yet."""
    with suppress(TimeoutError):
        try:
            await asyncio.wait_for(checked_target(settings, url), _RESOLVE_S)
        except CellwrightError as error:
            if not NAME_NOT_RESOLVED.matches(error):
                raise


def _for_audit(fields: dict[str, Any]) -> dict[str, Any]:
    """A URL's path or query often holds a token."""
    url = fields.pop("url", None)
    return fields | {"host": urlsplit(url).netloc} if url else fields
