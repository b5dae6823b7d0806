"""How browsers are run, from `CELLWRIGHT_*` variables."""

import sys
from pathlib import Path

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

DEFAULT_CELL_IMAGE = "cellwright-cell:latest"


class RuntimeSettings(BaseSettings):
    """How browsers are run. These are enough to try a host before it has a node."""

    model_config = SettingsConfigDict(env_prefix="CELLWRIGHT_", env_ignore_empty=True, hide_input_in_errors=True)

    node_dir: Path = Field(Path("/var/lib/cellwright/node"), description="Journals, browsers' files and the spool.")
    socket_dir: Path = Field(Path("/run/cellwright"), description="Keep it short: a socket's path has 107 bytes.")

    browser_path: Path | None = None
    full_browser_path: Path | None = None
    chromedriver_path: Path | None = None
    headful: bool = False
    unsealed: bool = False
    cell_image: str = DEFAULT_CELL_IMAGE
    allow_no_apparmor: bool = False
    cell_memory_mb: int = Field(2048, ge=256)
    cell_cpus: float = Field(2, gt=0)
    cell_pids: int = Field(2048, ge=128)

    @property
    def why_unsealed(self) -> str | None:
        """Why the process runtime cannot seal its browsers, or None if it does."""
        if sys.platform != "linux":
            return "only Linux can seal a browser"
        if self.headful:
            return "a browser with a window cannot be sealed"
        return "--unsealed was given" if self.unsealed else None
