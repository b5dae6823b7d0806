"""Tells this user's SDK, commands and MCP server where `cellwright up` runs."""

import json
from pathlib import Path

from cellwright.config import Local, config_path
from cellwright_wire.private_files import write_private


def save_local(local: Local) -> None:
    write_private(Path(config_path()), json.dumps({"format": 1, **vars(local)}).encode())
