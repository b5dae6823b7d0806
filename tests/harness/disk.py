"""A small disk of a test's own, which it can fill."""

import errno
import subprocess

from tests.harness.services import require


class SmallDisk:
    def __init__(self, folder, megabytes):
        self.folder = folder
        folder.mkdir(parents=True, exist_ok=True)
        mounting = subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={megabytes}m,mode=700", "tmpfs", folder])
        require(mounting.returncode == 0, "the right to mount a tmpfs")
        self._filler = folder / "filler"

    def fill(self, leaving=0):
        """It may be repeated, to take what has been freed since."""
        with self._filler.open("ab", buffering=0) as filler:
            try:
                while True:
                    filler.write(bytes(2**20))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            filler.truncate(max(0, filler.tell() - leaving))

    def make_room(self):
        self._filler.unlink()

    def close(self):
        subprocess.run(["umount", "--lazy", self.folder], check=True)
