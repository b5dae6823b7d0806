"""Opens the plane's stores for one of the operator's commands."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, TypeVar

import uvloop
from cyclopts import Parameter

from cellwright_cli.embedded.home import Home
from cellwright_cli.embedded.settings import settings_from
from cellwright_core.infra.settings import PlaneSettings
from cellwright_core.plane import Plane, open_plane
from cellwright_plumbing.logs import configure_logs

T = TypeVar("T")
DataDir = Annotated[
    Path | None,
    Parameter(help="The installation's data folder. Default: the CELLWRIGHT_* variables, or the user's data folder."),
]


def is_embedded(data_dir: Path | None) -> bool:
    """A command is about the installation in `data_dir`, or else the one in the environment, or else the default."""
    return data_dir is not None or "CELLWRIGHT_SECRET" not in os.environ


def on_plane(data_dir: Path | None, work: Callable[[Plane], Awaitable[T]], *, found: bool = False) -> T:
    """With `found`, a data folder that holds no installation gets one."""
    home = Home if found else Home.existing
    settings = settings_from(PlaneSettings, home(data_dir).plane_environment() if is_embedded(data_dir) else {})
    configure_logs("admin", "warning")

    async def run() -> T:
        async with open_plane(settings) as plane:
            return await work(plane)

    return uvloop.run(run())
