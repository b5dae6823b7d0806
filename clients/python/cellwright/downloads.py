"""Saving a download, whose name a web page chose."""

import itertools
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def free_path(folder: Path, name: str) -> Path:
    """A path in the folder itself that is not hidden, and that replaces nothing."""
    safe = Path(re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ") or "file")
    names = itertools.chain([safe.name], (f"{safe.stem} ({n}){safe.suffix}" for n in itertools.count(1)))
    return next(folder / candidate for candidate in names if not (folder / candidate).exists())


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """The file appears only if the block ends well."""
    draft = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with draft.open("wb") as sink:
            yield sink
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
