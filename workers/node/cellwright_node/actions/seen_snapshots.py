"""Records the snapshot that a caller had when it acted. What a mere watcher reads is never recorded."""

from cellwright_node.events.stream import Events

_MAX_READERS = 16
_MAX_BYTES = 40_000


class SeenSnapshots:
    def __init__(self, events: Events) -> None:
        self._events = events
        self._latest: dict[str, str] = {}

    def note(self, reader: str, snapshot: str | None) -> None:
        if snapshot is not None:
            self._latest.pop(reader, None)
            self._latest[reader] = snapshot
            if len(self._latest) > _MAX_READERS:
                del self._latest[next(iter(self._latest))]

    def record(self, reader: str, seq: int) -> None:
        if (text := self._latest.pop(reader, None)) is not None:
            if len(encoded := text.encode(errors="replace")) > _MAX_BYTES:
                lines = encoded[:_MAX_BYTES].rpartition(b"\n")[0].decode()
                text = f"{lines}\n# The rest was not recorded."
            self._events.emit("snapshot", {"seq": seq, "text": text})
