"""Webhook endpoints and their deliveries."""

from collections.abc import AsyncIterator, Iterable

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright.paths import api_path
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


class AsyncWebhooks:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(
        self, url: str, events: Iterable[EventType] | None = None, *, description: str | None = None
    ) -> NewWebhook:
        """For every event by default. Its `secret` is shown this once."""
        body = as_json(build(WebhookOptions, {"url": url, "events": events, "description": description}))
        return await self._transport.call(NewWebhook, "POST", "/v1/webhooks", json=body)

    async def get(self, webhook_id: str) -> Webhook:
        return await self._transport.call(Webhook, "GET", api_path("webhooks", webhook_id))

    def list(self) -> AsyncIterator[Webhook]:
        return self._transport.pages(Webhook, "/v1/webhooks")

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
        return await self._transport.call(Webhook, "PATCH", api_path("webhooks", webhook_id), json=as_json(changes))

    async def delete(self, webhook_id: str) -> Webhook:
        return await self._transport.call(Webhook, "DELETE", api_path("webhooks", webhook_id))

    async def rotate_secret(self, webhook_id: str, *, overlap_s: int | None = None) -> NewWebhook:
        """The old secret signs too for `overlap_s`, a day by default."""
        body = as_json(build(Rotation, {"overlap_s": overlap_s}))
        return await self._transport.call(
            NewWebhook, "POST", api_path("webhooks", webhook_id, "rotate-secret"), json=body
        )

    async def ping(self, webhook_id: str) -> Delivery:
        return await self._transport.call(Delivery, "POST", api_path("webhooks", webhook_id, "ping"))

    def deliveries(self, webhook_id: str, *, status: DeliveryStatus | None = None) -> AsyncIterator[Delivery]:
        """Newest first."""
        return self._transport.pages(Delivery, api_path("webhooks", webhook_id, "deliveries"), {"status": status})

    async def redeliver(self, webhook_id: str, delivery_id: str) -> Delivery:
        return await self._transport.call(
            Delivery, "POST", api_path("webhooks", webhook_id, "deliveries", delivery_id, "redeliver")
        )
