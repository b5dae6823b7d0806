"""The connections that a replica or a jobs worker holds. Every service takes this as its first argument."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from redis.asyncio import Redis

from cellwright_core.nodes.client import NodeClient
from cellwright_core.routing.connection import connect_redis
from cellwright_core.routing.directory import Directory
from cellwright_core.routing.slots import Slots
from cellwright_core.secrets.service import Secrets
from cellwright_core.settings import PlaneSettings
from cellwright_core.storage.backends import open_storage
from cellwright_core.storage.base import Storage
from cellwright_core.storage.settings import StorageSettings
from cellwright_core.store.database import Database
from cellwright_core.store.migrate import migrate
from cellwright_core.tasks.dispatch import Dispatcher
from cellwright_wire.background import Background
from cellwright_wire.tokens import Signer
from cellwright_wire.transport import open_client, require_private


@dataclass(frozen=True, eq=False)
class Plane:
    settings: PlaneSettings
    db: Database
    redis: Redis
    directory: Directory
    slots: Slots
    nodes: NodeClient
    secrets: Secrets
    signer: Signer
    dispatcher: Dispatcher
    background: Background
    storage: Storage


@asynccontextmanager
async def open_plane(settings: PlaneSettings) -> AsyncIterator[Plane]:
    require_private(settings.kms_url, allow_insecure=settings.allow_insecure_transport)
    storage = open_storage(StorageSettings())
    async with AsyncExitStack() as stack:
        dispatcher = Dispatcher(settings.redis_url.get_secret_value())
        stack.callback(dispatcher.close)
        db = Database(settings.database_url.get_secret_value(), settings.database_pool_size, dispatcher.soon)
        stack.callback(db.close)
        await asyncio.to_thread(migrate, db.engine)

        redis = await stack.enter_async_context(connect_redis(settings.redis_url.get_secret_value()))
        kms = open_client(settings.kms_url, settings.kms_token.get_secret_value(), settings.kms_fingerprint)
        await stack.enter_async_context(kms)
        signer = Signer(settings.secret.get_secret_value())
        nodes = NodeClient(signer)
        stack.push_async_callback(nodes.close)
        background = Background()
        stack.push_async_callback(background.close)
        yield Plane(
            settings,
            db,
            redis,
            Directory(redis),
            Slots(redis),
            nodes,
            Secrets(db, kms),
            signer,
            dispatcher,
            background,
            storage,
        )
