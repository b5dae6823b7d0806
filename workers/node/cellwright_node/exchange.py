"""The folders through which files pass between a seat's pages and the node."""

import shutil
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

    def remove(self) -> None:
        shutil.rmtree(self._folder)
