"""Deleting objects, as a task of the transaction that forgets them.

That a database does not know an object is never a reason to delete it: the database may be an old one.
"""

from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.storage.base import Storage
from cellwright_core.infra.storage.holds import held_until
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_core.infra.tasks.tables import tasks
from cellwright_wire.ids import is_id

REMOVE_PREFIX = TaskKind("remove_prefix", "recordings")


async def remove_prefix(db: Database, storage: Storage, prefix: str) -> datetime | None:
    """`prefix` is a key up to, but without, one of its slashes. A workspace's id is one."""
    if not is_id(prefix.partition("/")[0]):
        raise ValueError("objects are removed only below a workspace")
    if until := await db.read(held_until, prefix):
        return until
    await storage.delete_all(f"{prefix}/")
    return None


def prefixes_to_remove(conn: Connection, workspace_id: str) -> set[str]:
    below = tasks.c.subject.startswith(workspace_id, autoescape=True)
    return set(conn.scalars(select(tasks.c.subject).where(tasks.c.kind == REMOVE_PREFIX.name, below)))


def cancel_removal(conn: Connection, prefix: str) -> None:
    conn.execute(tasks.delete().where(tasks.c.kind == REMOVE_PREFIX.name, tasks.c.subject == prefix))


async def remove_workspace_objects(db: Database, storage: Storage, workspace_id: str) -> None:
    """And once more later, for an upload that was under way and whose worker died before it could tidy up."""
    await remove_prefix(db, storage, workspace_id)
    await db.write(add_task, REMOVE_PREFIX, workspace_id, not_before=now() + timedelta(hours=1))
