"""The connections that a replica or a jobs worker holds. Workflows take it whole, and domains only in part."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

import structlog
from redis.asyncio import Redis
from redis.exceptions import RedisError

from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.migrate import migrate
from cellwright_core.infra.database.restores import Restore, last_restore, pending_restore
from cellwright_core.infra.nodes.client import NodeClient
from cellwright_core.infra.routing.connection import RedisTakenError, connect_redis
from cellwright_core.infra.routing.directory import Directory
from cellwright_core.infra.routing.slots import Slots
from cellwright_core.infra.secrets.service import Secrets
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.infra.storage.backends import open_storage
from cellwright_core.infra.storage.base import Storage
from cellwright_core.infra.storage.overlay import OverlayStorage
from cellwright_core.infra.storage.settings import StorageSettings
from cellwright_core.infra.tasks.queues import Dispatcher
from cellwright_plumbing.background import Background
from cellwright_plumbing.tokens import Signer
from cellwright_plumbing.transport import open_client, require_private
from cellwright_wire.errors import CONFLICT, ErrorCode

log = structlog.get_logger()

RESTORED_COPY = ErrorCode("restored_copy", 409)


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
    restore: Restore | None
    """Set if the database was a restored copy when this process started."""

    async def pending_restore(self) -> Restore | None:
        """None unless this is, even now, a restored copy. It costs a live system nothing."""
        return self.restore and await self.db.read(pending_restore)

    async def require_live(self) -> None:
        """For a request that changes something outside this installation, such as a subscription."""
        if await self.pending_restore():
            raise RESTORED_COPY("This server is a restored copy. It does this only once its operator has made it live.")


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

        last = await db.read(last_restore)
        restore = last if last and last.live_at is None else None
        url, restore_id = settings.redis_url.get_secret_value(), last.id if last else ""
        redis = await stack.enter_async_context(connect_redis(url, restore_id, is_copy=restore is not None))
        if restore:
            log.warning(restore.notice)
            await _require_own_redis(redis)
            storage = OverlayStorage(storage, db, restore.id)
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
            restore,
        )


async def _require_own_redis(redis: Redis) -> None:
    try:
        await redis.ping()
    except RedisTakenError as error:
        raise CONFLICT(str(error)) from None
    except RedisError as error:  # It may be starting too. Every later connection makes the same check.
        log.debug("waiting for Redis", error=str(error))
