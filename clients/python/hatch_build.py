"""Adds what the client ships but this folder does not hold: the synchronous SDK, and the public models."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        runpy.run_path(str(root / "write_sync_sdk.py"), run_name="__main__")
        if not (root / "cellwright_wire").exists():  # A source archive has its own copy.
            build_data["force_include"][str(root.parents[1] / "shared" / "cellwright_wire")] = "cellwright_wire"
