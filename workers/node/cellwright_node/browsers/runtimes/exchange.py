"""The folders through which files pass between a context's pages and the node."""

import os
import shutil
import stat
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePath


class Exchange:
    """A sealed browser can write to `downloads` and nowhere else, by these modes or by its mounts.

    Whatever is in `downloads` is hostile: open regular files only, follow no link, and cap what is read.
    """

    def __init__(self, folder: Path, inside: PurePath) -> None:
        self.downloads, self.downloads_inside = folder / "downloads", inside / "downloads"
        self.uploads, self.uploads_inside = folder / "uploads", inside / "uploads"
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

    def names(self, limit: int) -> list[str]:
        with os.scandir(self.downloads) as entries:
            return [entry.name for entry in islice(entries, limit)]

    def excess(self, max_bytes: int, max_entries: int) -> str | None:
        """What `downloads` holds that it may not. A folder counts, since its owner could keep us from measuring it."""
        total = 0
        with suppress(FileNotFoundError), os.scandir(self.downloads) as entries:
            for count, entry in enumerate(entries, 1):
                with suppress(FileNotFoundError):
                    found = entry.stat(follow_symlinks=False)
                    if stat.S_ISDIR(found.st_mode):
                        return "a folder"
                    # A file may have blocks past its end, or holes that a mapping can fill.
                    total += max(found.st_size, found.st_blocks * 512)
                if count > max_entries:
                    return f"over {max_entries} files"
                if total > max_bytes:
                    return f"over {max_bytes} bytes"
        return None

    def clear(self) -> None:
        """Empties both folders, which stay because a sandbox has them mounted. What is left goes with its browser."""
        for folder in (self.downloads, self.uploads):
            with suppress(OSError):
                for entry in folder.iterdir():
                    if entry.is_dir() and not entry.is_symlink():
                        shutil.rmtree(entry, ignore_errors=True)
                    else:
                        entry.unlink(missing_ok=True)
