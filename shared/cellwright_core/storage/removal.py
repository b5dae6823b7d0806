"""Deleting objects, as a task of the transaction that forgets them."""

from cellwright_core.plane import Plane
from cellwright_core.tasks.service import TaskKind

REMOVE_PREFIX = TaskKind("remove_prefix", "recordings")


async def remove_prefix(plane: Plane, prefix: str) -> None:
    """`prefix` is a key up to, but without, one of its slashes. A workspace's id is one."""
    await plane.storage.delete_all(f"{prefix}/")
