"""What the worker does. Each module in `domains` lists its own share as `DUTIES`.

A restored copy does only the duties that are marked `on_copy`, and the others wait until it goes live. Mark a duty only
if it reaches nothing outside the copy's own database, Redis and nodes.
"""

import importlib
import pkgutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime

from cellwright_core.infra.tasks.repository import TaskKind
from cellwright_core.plane import Plane
from cellwright_jobs import domains


@dataclass(frozen=True)
class Handles:
    """Runs tasks of one kind. A handler that raises is retried, and one that returns a time runs again then."""

    kind: TaskKind
    handler: Callable[[Plane, str], Awaitable[datetime | None]]
    on_copy: bool = False


@dataclass(frozen=True)
class Every:
    """Runs about once in each period across all workers. Two runs can overlap, so it must be safe to repeat."""

    name: str
    seconds: float
    work: Callable[[Plane], Awaitable[object]]
    on_copy: bool = False


def all_duties() -> list[Handles | Every]:
    modules = pkgutil.iter_modules(domains.__path__, f"{domains.__name__}.")
    return [duty for module in modules for duty in importlib.import_module(module.name).DUTIES]
