"""Where the client keeps its settings and its notes."""

import os
import sys


def config_folder() -> str:
    return _folder("XDG_CONFIG_HOME", "~/.config", "user_config_dir")


def state_folder() -> str:
    return _folder("XDG_STATE_HOME", "~/.local/state", "user_state_dir")


def _folder(variable: str, usual: str, function: str) -> str:
    """Importing platformdirs takes as long as a click does, so its rule for Linux is spelt out here."""
    if sys.platform == "linux":
        return os.path.join(os.environ.get(variable, "").strip() or os.path.expanduser(usual), "cellwright")
    import platformdirs

    return str(getattr(platformdirs, function)("cellwright"))
