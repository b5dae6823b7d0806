"""Deleting objects, as a task of the transaction that forgets them."""

from datetime import timedelta

from cellwright_core.plane import Plane
from cellwright_core.store.schema import now
from cellwright_core.tasks.service import TaskKind, add_task
from cellwright_wire.ids import is_id

REMOVE_PREFIX = TaskKind("remove_prefix", "recordings")


async def remove_prefix(plane: Plane, prefix: str) -> None:
    """`prefix` is a key up to, but without, one of its slashes. A workspace's id is one."""
    if not is_id(prefix.partition("/")[0]):
        raise ValueError("objects are removed only below a workspace")
    await plane.storage.delete_all(f"{prefix}/")


async def remove_workspace_objects(plane: Plane, workspace_id: str) -> None:
    """And once more later, for an upload that was under way and whose worker died before it could tidy up."""
    await remove_prefix(plane, workspace_id)
    await plane.db.write(add_task, REMOVE_PREFIX, workspace_id, not_before=now() + timedelta(hours=1))
