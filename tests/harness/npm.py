"""The TypeScript SDK, installed from its tarball as a user would."""

import fcntl
import json
import shutil
import subprocess
import tarfile
import tempfile
from functools import cache
from io import BytesIO
from pathlib import Path

ROOT = Path(__file__).parents[2]


@cache
def _packed():
    with tempfile.TemporaryDirectory() as folder, Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Packing builds in the source folder, which test workers share.
        command = ["npm", "pack", "--pack-destination", folder]
        done = subprocess.run(command, cwd=ROOT / "clients/typescript", capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        return next(Path(folder).glob("cellwright-*.tgz")).read_bytes()


def install_sdk(project):
    with tarfile.open(fileobj=BytesIO(_packed())) as packed:
        packed.extractall(project / "node_modules", filter="data")
    (project / "node_modules/package").rename(project / "node_modules/cellwright")
    for name in json.loads((project / "node_modules/cellwright/package.json").read_text())["dependencies"]:
        shutil.copytree(ROOT / "node_modules" / name, project / "node_modules" / name, dirs_exist_ok=True)
