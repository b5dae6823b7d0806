"""The file of a session's journal: what a restarted node needs to take the session back, and to run no action twice.

It is a file of JSON lines. It is never synced: it has to outlast only the process, since what must outlast the host is
in the session's mirror.

    {"format": 2}
    {"set": NAME, "value": ...}             the last value of each name holds
    {"put": NAME, "id": ID, "value": ...}   one item of a collection, which null removes
    {"begin": KEY, "digest": ...}           a batch with this idempotency key is about to run
    {"done": KEY, "step": ...}              and this was its reply, sealed

`session/journal.py` gives each name its type.

The disk may be full. `begin` and `commit` come before the thing that they describe, and raise `disk_full`, so that it
does not happen. The other writes tell of what has happened already, so they never fail. They wait in memory until
`flush` finds room.
"""

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from cellwright_plumbing.disk import DISK_FULL
from cellwright_wire.errors import UnavailableError

FORMAT = 2
Entry = dict[str, Any]


@dataclass
class Attempt:
    digest: str
    reply_at: tuple[int, int] | None = None
    """Where its reply is in the file, as an offset and a length. None if it was cut off, or is not written yet."""
    unwritten_reply: str | None = None


class JournalFile:
    def __init__(self, path: Path) -> None:
        self.state: dict[str, Any] = {}
        self.collections: defaultdict[str, dict[str, Any]] = defaultdict(dict)
        """The items of each, by id, oldest first."""
        self.attempts: dict[str, Attempt] = {}
        self.size = 0
        self._format = 0
        self._put_at: defaultdict[str, dict[str, int]] = defaultdict(dict)
        """The offset at which each item was last written."""
        self._backlog: dict[tuple[str, ...], Entry] = {}
        self._file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        with path.open("rb") as lines:
            for line in lines:
                try:
                    entry = orjson.loads(line) if line.endswith(b"\n") else None
                except orjson.JSONDecodeError:
                    entry = None
                if entry is None:  # The process died in the middle of this write.
                    break
                self._apply(entry)
                self._count(entry, len(line))
        os.ftruncate(self._file, self.size)
        if self._format != FORMAT:
            self._note(("format",), {"format": FORMAT})

    def set(self, name: str, value: Any) -> None:
        if self.state.get(name) != value:
            self._note(("set", name), {"set": name, "value": value})

    def put(self, name: str, item_id: str, value: Any) -> None:
        if self.collections[name].get(item_id) != value:
            self._note(("put", name, item_id), {"put": name, "id": item_id, "value": value})

    def commit(self, name: str, value: Any) -> None:
        if self.state.get(name) != value:
            self._commit({"set": name, "value": value})

    def begin(self, key: str, digest: str) -> None:
        self._commit({"begin": key, "digest": digest})

    def withdraw(self, key: str) -> None:
        """Frees the key of a batch of which nothing ran. After a restart it counts as cut off, which is safe."""
        del self.attempts[key]

    def finish(self, key: str, step: str) -> None:
        self.attempts[key].unwritten_reply = step
        self._note(("done", key), {"done": key, "step": step})

    def reply(self, attempt: Attempt) -> str | None:
        if attempt.reply_at is None:
            return attempt.unwritten_reply
        offset, length = attempt.reply_at
        step: str = orjson.loads(os.pread(self._file, length, offset))["step"]
        return step

    def put_since(self, name: str, offset: int) -> list[Any]:
        """The items of a collection that were last written at that offset or past it."""
        return [
            item for item_id, item in self.collections[name].items() if self._put_at[name].get(item_id, 0) >= offset
        ]

    def flush(self) -> None:
        """Writes what is waiting, or raises `disk_full`."""
        for subject, entry in list(self._backlog.items()):
            self._write(entry)
            del self._backlog[subject]

    def close(self) -> None:
        if self._file >= 0:
            os.close(self._file)
            self._file = -1  # The number may be given to another file.

    def _commit(self, entry: Entry) -> None:
        self.flush()
        self._write(entry)
        self._apply(entry)

    def _note(self, subject: tuple[str, ...], entry: Entry) -> None:
        self._apply(entry)
        is_behind = bool(self._backlog)
        self._backlog[subject] = entry
        if not is_behind:
            with suppress(UnavailableError):
                self.flush()

    def _write(self, entry: Entry) -> None:
        line = orjson.dumps(entry, option=orjson.OPT_APPEND_NEWLINE)
        try:
            if os.write(self._file, line) != len(line):
                os.ftruncate(self._file, self.size)
                raise DISK_FULL("The node's disk is full. Try again once it has room.")
        except OSError as error:
            raise DISK_FULL(f"The node cannot write to its disk: {error.strerror}. Try again once it can.") from None
        self._count(entry, len(line))

    def _count(self, entry: Entry, length: int) -> None:
        if "put" in entry:
            self._put_at[entry["put"]][entry["id"]] = self.size
        if "done" in entry:
            attempt = self.attempts[entry["done"]]
            attempt.reply_at, attempt.unwritten_reply = (self.size, length), None
        self.size += length

    def _apply(self, entry: Entry) -> None:
        if "set" in entry and self._format == 1:
            self._apply_whole(entry["set"], entry["value"])
        elif "set" in entry:
            self.state[entry["set"]] = entry["value"]
        elif "put" in entry and entry["value"] is None:
            self.collections[entry["put"]].pop(entry["id"], None)
        elif "put" in entry:
            self.collections[entry["put"]][entry["id"]] = entry["value"]
        elif "begin" in entry:
            self.attempts[entry["begin"]] = Attempt(entry["digest"])
        elif "format" in entry:
            if entry["format"] > FORMAT:
                raise ValueError(f"This journal has format {entry['format']}, which needs a later release.")
            self._format = entry["format"]

    def _apply_whole(self, name: str, value: Any) -> None:
        """Format 1 had no collections, and wrote each whole whenever it changed."""
        if name in ("files", "handoffs", "live_links"):
            self.collections[name] = {item["id"]: item for item in value}
            return
        if name == "tabs":
            self.collections["tab_ids"] = value.pop("ids")
        self.state[name] = value
