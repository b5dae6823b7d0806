"""Webhook endpoints and their deliveries."""

from collections.abc import AsyncIterator, Iterable
from urllib.parse import quote

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright_wire.webhooks import (
    Delivery,
    DeliveryStatus,
    EventType,
    NewWebhook,
    Rotation,
    Webhook,
    WebhookChanges,
    WebhookOptions,
)


def _path(*parts: str) -> str:
    return "/".join(["/v1/webhooks", *(quote(part, safe="") for part in parts)])


class AsyncWebhooks:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(
        self, url: str, events: Iterable[EventType] | None = None, *, description: str | None = None
    ) -> NewWebhook:
        """For every event by default. Its `secret` is shown this once."""
        body = as_json(build(WebhookOptions, {"url": url, "events": events, "description": description}))
        return await self._transport.call(NewWebhook, "POST", _path(), json=body)

    async def get(self, webhook_id: str) -> Webhook:
        return await self._transport.call(Webhook, "GET", _path(webhook_id))

    def list(self) -> AsyncIterator[Webhook]:
        return self._transport.pages(Webhook, _path())

    async def update(
        self,
        webhook_id: str,
        *,
        url: str | None = None,
        events: Iterable[EventType] | None = None,
        description: str | None = None,
        enabled: bool | None = None,
    ) -> Webhook:
        changes = build(WebhookChanges, {"url": url, "events": events, "description": description, "enabled": enabled})
        return await self._transport.call(Webhook, "PATCH", _path(webhook_id), json=as_json(changes))

    async def delete(self, webhook_id: str) -> Webhook:
        return await self._transport.call(Webhook, "DELETE", _path(webhook_id))

    async def rotate_secret(self, webhook_id: str, *, overlap_s: int | None = None) -> NewWebhook:
        """The old secret signs too for `overlap_s`, a day by default."""
        body = as_json(build(Rotation, {"overlap_s": overlap_s}))
        return await self._transport.call(NewWebhook, "POST", _path(webhook_id, "rotate-secret"), json=body)

    async def ping(self, webhook_id: str) -> Delivery:
        return await self._transport.call(Delivery, "POST", _path(webhook_id, "ping"))

    def deliveries(self, webhook_id: str, *, status: DeliveryStatus | None = None) -> AsyncIterator[Delivery]:
        """Newest first."""
        return self._transport.pages(Delivery, _path(webhook_id, "deliveries"), {"status": status})

    async def redeliver(self, webhook_id: str, delivery_id: str) -> Delivery:
        return await self._transport.call(Delivery, "POST", _path(webhook_id, "deliveries", delivery_id, "redeliver"))
