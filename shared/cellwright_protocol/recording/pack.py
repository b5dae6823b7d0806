"""Named blobs in one file that is only appended to. It outlasts the process but, like the journal, is never synced.

["NAME", LENGTH]\\n BYTES
["NAME", "OTHER"]\\n          another name for a blob; the last of each name holds
"""

import os
from bisect import bisect_right
from contextlib import suppress
from pathlib import Path

import orjson

from cellwright_plumbing.append_file import AppendFile


class Pack(AppendFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.spans: dict[str, tuple[int, int]] = {}
        """Each blob's offset and length."""
        self._entries: list[tuple[int, str, tuple[int, int]]] = []
        """Each as it was written: where it ends, its name and its span."""

    def load(self) -> None:
        """Goes on from what an earlier process wrote, without a last entry that it left unfinished."""
        with suppress(FileNotFoundError), self.path.open("r+b") as file:
            end = os.fstat(file.fileno()).st_size
            with suppress(ValueError, KeyError, TypeError):
                while (line := file.readline(1000)).endswith(b"\n"):
                    name, content = orjson.loads(line)
                    if isinstance(content, str):
                        span = self.spans[content]
                    elif file.tell() + content <= end:
                        span = (file.tell(), content)
                        file.seek(content, os.SEEK_CUR)
                    else:
                        break
                    self.size = file.tell()
                    self._note(name, span)
            file.truncate(self.size)

    def add(self, name: str, blob: bytes) -> None:
        self._append(name, len(blob), blob)
        self._note(name, (self.size - len(blob), len(blob)))

    def alias(self, name: str, other: str) -> None:
        self._append(name, other, b"")
        self._note(name, self.spans[other])

    def read(self, name: str) -> bytes | None:
        return self.read_at(*self.spans[name]) if name in self.spans else None

    def added_since(self, offset: int) -> tuple[dict[str, tuple[int, int]], int]:
        """The spans that were named past that offset, and where the last entry ends. A thread may be adding another."""
        entries = self._entries[bisect_right(self._entries, offset, key=lambda entry: entry[0]) :]
        return {name: span for _, name, span in entries}, entries[-1][0] if entries else min(offset, self.size)

    def _note(self, name: str, span: tuple[int, int]) -> None:
        self.spans[name] = span
        self._entries.append((self.size, name, span))

    def _append(self, name: str, content: int | str, blob: bytes) -> None:
        self.append(orjson.dumps([name, content], option=orjson.OPT_APPEND_NEWLINE) + blob)
