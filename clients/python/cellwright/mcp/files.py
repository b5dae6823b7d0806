"""Which local files the stdio server may read and write. A page can talk a model into naming any path."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from cellwright.config import load_local
from cellwright_wire.errors import FORBIDDEN


class LocalFiles:
    def __init__(self, extra_folders: Sequence[Path] = ()) -> None:
        # Some clients start their servers in the root or the home folder, which must not open all below it.
        project = [] if Path.home().resolve().is_relative_to(Path.cwd()) else [Path.cwd()]
        self._folders = [
            folder.expanduser().resolve() for folder in (*project, Path(tempfile.gettempdir()), *extra_folders)
        ]

    def check(self, path: str) -> Path:
        """The real path, if it is below an allowed folder and no part of it below that is hidden."""
        real = Path(path).expanduser().resolve()
        if (local := load_local()) and real.is_relative_to(Path(local.data_dir).resolve()):
            raise FORBIDDEN(f"{real} is in Cellwright's own data folder, which holds its keys.")
        below = (real.relative_to(folder).parts for folder in self._folders if real.is_relative_to(folder))
        if not any(all(not part.startswith(".") for part in parts) for parts in below):
            raise FORBIDDEN(
                f"{real} is hidden, or is outside {', '.join(map(str, self._folders))}. "
                "The user can allow its folder with `cellwright mcp --allow-path FOLDER`."
            )
        return real
