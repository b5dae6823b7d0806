"""A file that is only appended to, and whose end waits in memory while the disk is full."""

import os
import threading
from contextlib import suppress
from pathlib import Path


class AppendFile:
    """It is made as it is first written, and holds no descriptor meanwhile. Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.size = 0
        """With what is waiting."""
        self._waiting = bytearray()
        self._lock = threading.Lock()

    @property
    def waiting_bytes(self) -> int:
        return len(self._waiting)

    def append(self, data: bytes) -> None:
        with self._lock, suppress(OSError):
            self._waiting += data
            self.size += len(data)
            self._write()

    def flush(self) -> None:
        """Writes what is waiting, or raises OSError."""
        if self._waiting:
            with self._lock:
                self._write()

    def read_at(self, offset: int, length: int) -> bytes:
        with self._lock:
            written = self.size - len(self._waiting)
            end = bytes(self._waiting[max(0, offset - written) : max(0, offset + length - written)])
        if length == len(end):
            return end
        with self.path.open("rb", buffering=0) as file:
            return os.pread(file.fileno(), length - len(end), offset) + end

    def _write(self) -> None:
        file = os.open(self.path, os.O_WRONLY | os.O_CREAT, 0o600)
        try:
            while self._waiting:
                del self._waiting[: os.pwrite(file, self._waiting, self.size - len(self._waiting))]
        finally:
            os.close(file)
