"""A session's journal: what a restarted node needs to take the session back, and to run no action twice.

It is a file of JSON lines, appended to before the thing that each describes. It has to outlast the process but
not the host, whose loss takes the browser too, so it is never synced.

    {"format": 1}
    {"set": NAME, "value": ...}       the last value of each name holds
    {"begin": KEY, "digest": ...}     a batch with this idempotency key is about to run
    {"done": KEY, "step": ...}        and this was its reply, sealed
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

FORMAT = 1


@dataclass
class Attempt:
    digest: str
    reply_at: tuple[int, int] | None = None
    """Where its reply is in the file, as an offset and a length. None if it was cut off."""


class Journal:
    def __init__(self, path: Path) -> None:
        self.state: dict[str, Any] = {}
        self.attempts: dict[str, Attempt] = {}
        self.size = 0
        self._file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        with path.open("rb") as lines:
            for line in lines:
                try:
                    entry = orjson.loads(line) if line.endswith(b"\n") else None
                except orjson.JSONDecodeError:
                    entry = None
                if entry is None:  # The process died in the middle of this write.
                    break
                self._apply(entry, len(line))
        os.ftruncate(self._file, self.size)
        if self.size == 0:
            self._append({"format": FORMAT})

    def set(self, name: str, value: Any) -> None:
        if self.state.get(name) != value:
            self._append({"set": name, "value": value})

    def begin(self, key: str, digest: str) -> None:
        self._append({"begin": key, "digest": digest})

    def finish(self, key: str, step: str) -> None:
        self._append({"done": key, "step": step})

    def reply(self, attempt: Attempt) -> str | None:
        if attempt.reply_at is None:
            return None
        offset, length = attempt.reply_at
        step: str = orjson.loads(os.pread(self._file, length, offset))["step"]
        return step

    def close(self) -> None:
        if self._file >= 0:
            os.close(self._file)
            self._file = -1  # The number may be given to another file.

    def _append(self, entry: dict[str, Any]) -> None:
        line = orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)
        if os.write(self._file, line) != len(line):
            os.ftruncate(self._file, self.size)
            raise OSError("The node's disk is full.")
        self._apply(entry, len(line))

    def _apply(self, entry: dict[str, Any], length: int) -> None:
        if "set" in entry:
            self.state[entry["set"]] = entry["value"]
        elif "begin" in entry:
            self.attempts[entry["begin"]] = Attempt(entry["digest"])
        elif "done" in entry:
            self.attempts[entry["done"]].reply_at = (self.size, length)
        elif entry["format"] > FORMAT:
            raise ValueError(f"This journal has format {entry['format']}, which needs a later release.")
        self.size += length
