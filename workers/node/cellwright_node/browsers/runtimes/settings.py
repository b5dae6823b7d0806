"""How browsers are run, from `CELLWRIGHT_*` variables."""

import sys
from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

DEFAULT_CELL_IMAGE = "cellwright-cell:latest"


class RuntimeSettings(BaseSettings):
    """How browsers are run. These are enough to try a host before it has a node."""

    model_config = SettingsConfigDict(env_prefix="CELLWRIGHT_", env_ignore_empty=True, hide_input_in_errors=True)

    node_dir: Path = Field(
        Path("/var/lib/cellwright/node"),
        description="The folder for journals, browsers' files and recordings not yet stored. It must outlast a "
        "restart.",
    )
    socket_dir: Path = Field(
        Path("/run/cellwright"),
        description="The folder for the browsers' Unix sockets. It must outlast a restart. Keep its path short, since "
        "a socket's path may have only 107 bytes.",
    )

    browser_path: Path | None = Field(
        None, description="Chromium's headless shell, in self mode. Default: found on the host."
    )
    full_browser_path: Path | None = Field(
        None, description="The full Chromium, in self mode. Default: found on the host."
    )
    chromedriver_path: Path | None = Field(None, description="ChromeDriver, in self mode. Default: found on the host.")
    headful: bool = Field(
        False, description="Show the browsers on the display, in self mode. They are then not sealed."
    )
    unsealed: bool = Field(
        False, description="Run browsers with no sandbox around them, in self mode, on a host that cannot make one."
    )
    cell_image: str = Field(
        DEFAULT_CELL_IMAGE, description="The Docker image of a cell. It is pinned by digest when the node starts."
    )
    allow_no_apparmor: bool = Field(
        False, description="Run cells on a host that has no AppArmor. Without this, the node refuses such a host."
    )
    cell_memory_mb: int = Field(
        2048, ge=256, description="The memory limit of a cell. A cell of the shared tier gets four times as much."
    )
    cell_cpus: float = Field(2, gt=0, description="The CPU limit of a cell, in cores.")
    cell_pids: int = Field(
        2048, ge=128, description="The limit on a cell's processes. A cell of the shared tier gets four times as many."
    )

    @property
    def why_unsealed(self) -> str | None:
        """Why the process runtime cannot seal its browsers, or None if it does."""
        if sys.platform != "linux":
            return "only Linux can seal a browser"
        if self.headful:
            return "a browser with a window cannot be sealed"
        return "--unsealed was given" if self.unsealed else None
