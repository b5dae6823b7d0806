"""Disks that fill up, and folders that change while they are read."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cellwright_wire.errors import ErrorCode

DISK_FULL = ErrorCode("disk_full", 503, retry_after=5)
NEARLY_FULL_BYTES = 4 * 2**20
"""A disk with less room counts as full. A write that fails often gives back what it had taken."""


def free_bytes(path: Path) -> int:
    """On the disk where `path` is, or would be made. There are none if that can take no more files."""
    found = os.statvfs(next(place for place in (path, *path.absolute().parents) if place.exists()))
    return 0 if found.f_files and not found.f_favail else found.f_bavail * found.f_frsize


@contextmanager
def needing_room(outcome: str) -> Iterator[None]:
    """Turns a node's lack of room into `disk_full`. `outcome` says what therefore did not happen."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise DISK_FULL(f"The node's disk is full, so {outcome}.") from None


def paths_below(folder: Path) -> list[Path]:
    """Every file and folder. `Path.rglob` would fail if one of the folders were removed meanwhile."""
    return [Path(parent, name) for parent, folders, files in os.walk(folder) for name in (*folders, *files)]
