"""Whether this database is a restored copy, which must assume that the system it came from still runs."""

from datetime import datetime

from pydantic import BaseModel
from sqlalchemy import Connection, exists, select

from cellwright_core.infra.database.tables import restores


class Restore(BaseModel):
    id: str
    known_until: datetime
    restored_at: datetime
    live_at: datetime | None = None

    @property
    def notice(self) -> str:
        return (
            f"This is a copy, restored on {self.restored_at:%Y-%m-%d at %H:%M} UTC. It sends no webhooks or mail, "
            "bills nobody, runs no schedules, and deletes or overwrites none of the original's stored objects. "
            "To make it the live system, stop the original and run `cellwright go-live`."
        )


def last_restore(conn: Connection) -> Restore | None:
    row = conn.execute(select(restores).order_by(restores.c.id.desc()).limit(1)).mappings().first()
    return None if row is None else Restore.model_validate(row)


def pending_restore(conn: Connection, *, lock: bool = False) -> Restore | None:
    """None unless this is a copy. With `lock`, it stays one until the transaction ends."""
    query = select(restores).where(restores.c.live_at.is_(None))
    row = conn.execute(query.with_for_update() if lock else query).mappings().first()
    return None if row is None else Restore.model_validate(row)


def was_missed(conn: Connection, moment: datetime) -> bool:
    """Whether another database was the live one at that moment, so that this one may not know what happened."""
    before_live = restores.c.live_at.is_(None) | (restores.c.live_at > moment)
    return bool(conn.scalar(select(exists().where(restores.c.known_until < moment, before_live))))
