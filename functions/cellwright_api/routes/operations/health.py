from functools import cache
from pathlib import Path

from litestar import get
from sqlalchemy import select

from cellwright_api.web.access import PUBLIC, AnyRequest, ThePlane
from cellwright_core.infra.storage.settings import StorageSettings
from cellwright_plumbing.disk import DISK_FULL, NEARLY_FULL_BYTES, free_bytes
from cellwright_wire.errors import UNAVAILABLE


@get("/healthz", tags=["health"], opt=PUBLIC)
async def health(request: AnyRequest) -> dict[str, str]:
    """The process is up, and not draining. This is the check for a load balancer."""
    _refuse_if_draining(request)
    return {"status": "ok"}


@get("/readyz", tags=["health"], opt=PUBLIC)
async def readiness(request: AnyRequest, plane: ThePlane) -> dict[str, str]:
    """Redis and the database answer, and the disks that this replica writes to have room."""
    _refuse_if_draining(request)
    await plane.redis.ping()
    await plane.db.read(lambda conn: conn.scalar(select(1)))
    address = plane.db.engine.url
    database = Path(address.database) if address.get_backend_name() == "sqlite" and address.database else None
    for holds, path in (("database", database), ("storage folder", _storage_folder())):
        if path and free_bytes(path) < NEARLY_FULL_BYTES:
            raise DISK_FULL(f"The disk that holds the {holds} is full.")
    return {"status": "ok"}


@cache
def _storage_folder() -> Path | None:
    settings = StorageSettings()
    return None if settings.r2_bucket else settings.storage_dir


def _refuse_if_draining(request: AnyRequest) -> None:
    drain_file = request.app.state.settings.drain_file
    if drain_file and drain_file.exists():
        raise UNAVAILABLE("This replica is draining.")


ROUTES = [health, readiness]
