from litestar import get
from sqlalchemy import select

from cellwright_api.access import PUBLIC, AnyRequest, ThePlane
from cellwright_wire.errors import UNAVAILABLE


@get("/healthz", tags=["health"], opt=PUBLIC)
async def health(request: AnyRequest) -> dict[str, str]:
    """The process is up, and not draining. This is the check for a load balancer."""
    _refuse_if_draining(request)
    return {"status": "ok"}


@get("/readyz", tags=["health"], opt=PUBLIC)
async def readiness(request: AnyRequest, plane: ThePlane) -> dict[str, str]:
    """Redis and the database answer."""
    _refuse_if_draining(request)
    await plane.redis.ping()
    await plane.db.read(lambda conn: conn.scalar(select(1)))
    return {"status": "ok"}


def _refuse_if_draining(request: AnyRequest) -> None:
    drain_file = request.app.state.settings.drain_file
    if drain_file and drain_file.exists():
        raise UNAVAILABLE("This replica is draining.")


ROUTES = [health, readiness]
