"""What Cellwright puts on a host that has AppArmor. The profiles themselves are in `cell/`."""

import os
from collections.abc import Sequence
from pathlib import Path

CELL_PROFILE = "cellwright-cell"
LAUNCHER_PROFILE = "cellwright-launcher"


def is_enabled() -> bool:
    switch = Path("/sys/module/apparmor/parameters/enabled")
    return switch.exists() and switch.read_text().strip() == "Y"


def launcher_for(group: int) -> Path:
    """A script whose profile lets what it starts make user namespaces. Only this group may run it."""
    return Path(f"/usr/local/libexec/cellwright/launcher-{group}")


def through_launcher(command: Sequence[str]) -> Sequence[str]:
    """Unchanged on a host where `cellwright setup` found no need for the launcher."""
    launcher = launcher_for(os.getegid())
    return [str(launcher), *command] if launcher.exists() else command
