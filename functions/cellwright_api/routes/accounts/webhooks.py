from litestar import Router, delete, get, patch, post
from litestar.params import FromPath, FromQuery, JSONBody

from cellwright_api.web.access import TheCaller, ThePage, ThePlane, needs
from cellwright_core.domains.webhooks import repository, service
from cellwright_wire.base import Listing
from cellwright_wire.scopes import Scope
from cellwright_wire.webhooks import (
    Delivery,
    DeliveryStatus,
    NewWebhook,
    Rotation,
    Webhook,
    WebhookChanges,
    WebhookOptions,
)

_ONE = "/{webhook_id:str}"


@post()
async def create_webhook(plane: ThePlane, caller: TheCaller, data: JSONBody[WebhookOptions]) -> NewWebhook:
    return await service.create_webhook(plane.db, plane.secrets, plane.settings, caller, data)


@get()
async def list_webhooks(plane: ThePlane, caller: TheCaller, page: ThePage) -> Listing[Webhook]:
    return await plane.db.read(repository.list_webhooks, caller.workspace_id, page)


@get(_ONE)
async def get_webhook(plane: ThePlane, caller: TheCaller, webhook_id: FromPath[str]) -> Webhook:
    return await plane.db.read(repository.get_webhook, caller.workspace_id, webhook_id)


@patch(_ONE)
async def change_webhook(
    plane: ThePlane, caller: TheCaller, webhook_id: FromPath[str], data: JSONBody[WebhookChanges]
) -> Webhook:
    return await service.change_webhook(plane.db, plane.settings, caller, webhook_id, data)


@delete(_ONE, status_code=200)
async def delete_webhook(plane: ThePlane, caller: TheCaller, webhook_id: FromPath[str]) -> Webhook:
    """Along with its deliveries, sent or not."""
    return await plane.db.write(service.delete_webhook, caller, webhook_id)


@post(f"{_ONE}/rotate-secret", status_code=200)
async def rotate_webhook_secret(
    plane: ThePlane, caller: TheCaller, webhook_id: FromPath[str], data: JSONBody[Rotation | None] = None
) -> NewWebhook:
    """Makes a new secret. Deliveries are signed with both until the overlap ends."""
    return await service.rotate_secret(plane.db, plane.secrets, caller, webhook_id, (data or Rotation()).overlap_s)


@post(f"{_ONE}/ping", status_code=202)
async def ping_webhook(plane: ThePlane, caller: TheCaller, webhook_id: FromPath[str]) -> Delivery:
    """Sends a `ping` event, once."""
    return await plane.db.write(service.ping, caller.workspace_id, webhook_id)


@get(f"{_ONE}/deliveries")
async def list_deliveries(
    plane: ThePlane,
    caller: TheCaller,
    webhook_id: FromPath[str],
    page: ThePage,
    status: FromQuery[DeliveryStatus | None] = None,
) -> Listing[Delivery]:
    return await plane.db.read(repository.list_deliveries, caller.workspace_id, webhook_id, status, page)


@get(f"{_ONE}/deliveries/{{delivery_id:str}}")
async def get_delivery(
    plane: ThePlane, caller: TheCaller, webhook_id: FromPath[str], delivery_id: FromPath[str]
) -> Delivery:
    return await plane.db.read(repository.get_delivery, caller.workspace_id, webhook_id, delivery_id)


@post(f"{_ONE}/deliveries/{{delivery_id:str}}/redeliver", status_code=202)
async def redeliver(
    plane: ThePlane, caller: TheCaller, webhook_id: FromPath[str], delivery_id: FromPath[str]
) -> Delivery:
    """A new delivery of the same event, with the same `webhook-id`."""
    return await plane.db.write(service.redeliver, caller.workspace_id, webhook_id, delivery_id)


ROUTES = [
    Router(
        "/v1/webhooks",
        route_handlers=[
            create_webhook,
            list_webhooks,
            get_webhook,
            change_webhook,
            delete_webhook,
            rotate_webhook_secret,
            ping_webhook,
            list_deliveries,
            get_delivery,
            redeliver,
        ],
        tags=["webhooks"],
        opt=needs(Scope.WEBHOOKS_MANAGE),
    )
]
