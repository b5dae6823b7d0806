"""The folders through which files pass between a seat's pages and the node."""

import os
import shutil
import stat
from pathlib import Path, PurePath


class Exchange:
    """A cell runs as another user, so by these modes it can write to `downloads` and nowhere else.

    Whatever is in `downloads` is hostile: open regular files only, follow no link, and cap what is read.
    """

    def __init__(self, folder: Path, inside: PurePath) -> None:
        self.downloads, self.downloads_inside = folder / "downloads", inside / "downloads"
        self.uploads, self.uploads_inside = folder / "uploads", inside / "uploads"
        self._folder = folder
        for path, mode in ((folder, 0o755), (self.uploads, 0o755), (self.downloads, 0o777)):
            path.mkdir(exist_ok=True)
            path.chmod(mode)

    def offer(self, source: Path, name: str) -> str:
        """Lets the browser read a file as `name`. Returns the path by which it knows it."""
        folder = self.uploads / source.name
        if not (folder / name).exists():
            folder.mkdir(exist_ok=True)
            folder.chmod(0o755)
            source.chmod(0o644)
            (folder / name).hardlink_to(source)
        return str(self.uploads_inside / source.name / name)

    def take(self, name: str, target: Path, max_bytes: int) -> int:
        """Copies a download out, since the browser could go on writing to a file that was only moved."""
        path = self.downloads / name
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as source:
            path.unlink()
            found = os.fstat(source.fileno())
            if not stat.S_ISREG(found.st_mode) or found.st_size > max_bytes:
                raise OSError("it is too large, or not a regular file")
            with target.open("wb") as sink:
                while (left := found.st_size - sink.tell()) and (chunk := source.read(min(left, 2**20))):
                    sink.write(chunk)
                return sink.tell()

    def remove(self) -> None:
        shutil.rmtree(self._folder)
