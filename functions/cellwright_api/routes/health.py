from litestar import get
from sqlalchemy import select

from cellwright_api.access import ThePlane


@get("/healthz", tags=["health"])
async def health() -> dict[str, str]:
    """The process is up."""
    return {"status": "ok"}


@get("/readyz", tags=["health"])
async def readiness(plane: ThePlane) -> dict[str, str]:
    """Redis and the database answer."""
    await plane.redis.ping()
    await plane.db.read(lambda conn: conn.scalar(select(1)))
    return {"status": "ok"}


ROUTES = [health, readiness]
