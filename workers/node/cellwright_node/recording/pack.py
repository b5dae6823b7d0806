"""Named blobs in one file that is only appended to. It outlasts the process but, like the journal, is never synced.

["NAME", LENGTH]\\n BYTES
["NAME", "OTHER"]\\n          another name for a blob; the last of each name holds
"""

import os
from contextlib import suppress
from pathlib import Path

import orjson


def append(path: Path, size: int, data: bytes) -> None:
    """Adds all of `data` to a file that has `size` bytes, or none of it. A session holds no descriptor meanwhile."""
    file = os.open(path, os.O_WRONLY | os.O_CREAT, 0o600)
    try:
        if os.pwrite(file, data, size) != len(data):
            os.ftruncate(file, size)
            raise OSError("The node's disk is full.")
    finally:
        os.close(file)


def read_at(path: Path, offset: int, length: int) -> bytes:
    with path.open("rb", buffering=0) as file:
        return os.pread(file.fileno(), length, offset)


class Pack:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        self.spans: dict[str, tuple[int, int]] = {}
        """Each blob's offset and length."""

    def load(self) -> None:
        """Goes on from what an earlier process wrote, without a last entry that it left unfinished."""
        with suppress(FileNotFoundError), self.path.open("r+b") as file:
            end = os.fstat(file.fileno()).st_size
            with suppress(ValueError, KeyError, TypeError):
                while (line := file.readline(1000)).endswith(b"\n"):
                    name, content = orjson.loads(line)
                    if isinstance(content, str):
                        self.spans[name] = self.spans[content]
                    elif file.tell() + content <= end:
                        self.spans[name] = (file.tell(), content)
                        file.seek(content, os.SEEK_CUR)
                    else:
                        break
                    self.size = file.tell()
            file.truncate(self.size)

    def add(self, name: str, blob: bytes) -> None:
        self._append(name, len(blob), blob)
        self.spans[name] = (self.size - len(blob), len(blob))

    def alias(self, name: str, other: str) -> None:
        self._append(name, other, b"")
        self.spans[name] = self.spans[other]

    def read(self, name: str) -> bytes | None:
        return read_at(self.path, *self.spans[name]) if name in self.spans else None

    def _append(self, name: str, content: int | str, blob: bytes) -> None:
        entry = orjson.dumps([name, content], option=orjson.OPT_APPEND_NEWLINE) + blob
        append(self.path, self.size, entry)
        self.size += len(entry)
