"""Cuts a segment from a session's folder, for the plane to keep. `cellwright_protocol/segments.py` has the format."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from cellwright_node.disk.journal_file import JournalFile
from cellwright_plumbing.disk import needing_room
from cellwright_protocol.nodes import Counters
from cellwright_protocol.recording.bundle import file_chunks
from cellwright_protocol.recording.files import RecordingFiles
from cellwright_protocol.segments import BAD_SEGMENT, LOGS, Extent, SegmentHead, with_length
from cellwright_wire.results import File


@dataclass(frozen=True)
class SessionFolder:
    path: Path
    journal: JournalFile
    recording: RecordingFiles

    @property
    def extent(self) -> Extent:
        recording = self.recording
        return Extent(self.journal.size, recording.events.size, recording.pictures.size, recording.states.size)

    def cut(self, start: Extent, counters: Counters, restrictions: list[str]) -> SegmentHead:
        """It does not wait, so the logs are cut at one moment."""
        if any(held < wanted for held, wanted in zip(self.extent, start, strict=True)):
            raise BAD_SEGMENT("The node has less of this session than the plane has, as after a power cut.")
        pictures, pictures_end = self.recording.pictures.added_since(start.pictures)
        states, states_end = self.recording.states.added_since(start.states)
        self.journal.flush()
        with needing_room("the session's state is not saved yet"):
            self.recording.flush()
        files = map(File.model_validate, self.journal.put_since("files", start.journal))
        return SegmentHead(
            start=start,
            end=self.extent._replace(pictures=pictures_end, states=states_end),
            files=[self._measured(file) for file in files if file.status == "complete"],
            events=list(self.recording.events.runs(start.events)),
            pictures=pictures,
            states=states,
            counters=counters,
            restrictions=restrictions,
        )

    def chunks(self, head: SegmentHead) -> Iterator[bytes]:
        yield with_length(head.model_dump_json().encode())
        for name, start, length in zip(LOGS, head.start, head.log_lengths, strict=True):
            yield from file_chunks(self.path / name, length, start)
        for file in head.files:
            yield from file_chunks(self.path / "files" / file.id, file.size)

    def _measured(self, file: File) -> File:
        return file.model_copy(update={"size": (self.path / "files" / file.id).stat().st_size})
