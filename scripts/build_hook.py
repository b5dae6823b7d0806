"""Makes what the wheel ships but git does not hold: JavaScript bundles, the synchronous SDK, the cell's files."""

import runpy
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        runpy.run_path(str(root / "clients" / "python" / "write_sync_sdk.py"), run_name="__main__")
        shutil.copytree(root / "cell", root / "workers" / "node" / "cellwright_node" / "cell", dirs_exist_ok=True)

        npm = shutil.which("npm")
        if npm is None:
            raise SystemExit("Building Cellwright from source needs Node.js 18 or later, with npm. A wheel does not.")
        installed = root / "node_modules" / ".package-lock.json"
        if not installed.exists() or installed.stat().st_mtime < (root / "package-lock.json").stat().st_mtime:
            subprocess.run([npm, "ci", "--omit=dev", "--ignore-scripts"], cwd=root, check=True)
        subprocess.run([npm, "run", "--silent", "build"], cwd=root, check=True)
