"""All that is recorded of one session, in its folder, until that is packed into a bundle."""

from pathlib import Path

from cellwright_protocol.recording.event_log import EventLog
from cellwright_protocol.recording.pack import Pack


class RecordingFiles:
    def __init__(self, folder: Path) -> None:
        """Its files are made as they are first written."""
        self.events = EventLog(folder / "events.jsonl")
        self.pictures = Pack(folder / "pictures")
        self.states = Pack(folder / "states")

    def load(self) -> None:
        for part in (self.events, self.pictures, self.states):
            part.load()

    def flush(self) -> None:
        """Writes what has waited for room on the disk, or raises OSError."""
        for part in (self.events, self.states, self.pictures):
            part.flush()
