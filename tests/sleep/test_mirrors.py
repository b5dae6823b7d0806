import asyncio
import math
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cellwright import CellwrightError
from cellwright_core.domains.sessions.mirrors import Segment, segments_to_keep
from cellwright_node.capture.segments import SessionFolder
from cellwright_node.session.journal import Journal
from cellwright_protocol.nodes import Counters
from cellwright_protocol.recording.files import RecordingFiles
from cellwright_protocol.segments import Extent, SegmentReader, parse_head, unpack
from cellwright_wire.ids import new_id
from cellwright_wire.results import File

CHANGES = st.lists(st.tuples(st.sampled_from(["event", "picture", "alias", "file", "cut"]), st.binary(max_size=40)))


def contents(folder):
    return {
        path.relative_to(folder): data for path in folder.rglob("*") if path.is_file() and (data := path.read_bytes())
    }


async def in_pieces(data, size):
    for start in range(0, len(data), size):
        yield data[start : start + size]


@settings(max_examples=30)
@given(CHANGES, st.integers(1, 200))
def test_segments_cut_at_any_moments_give_the_same_folder_again(changes, piece_size):
    with tempfile.TemporaryDirectory() as name:
        (source := Path(name) / "source").joinpath("files").mkdir(parents=True)
        journal, recording = Journal(source / "journal"), RecordingFiles(source)
        folder, mirror, reached, spans = SessionFolder(source, journal, recording), b"", Extent(), {}
        for number, (change, data) in enumerate([*changes, ("cut", b"")]):
            if change == "event":
                recording.events.add("console", {"text": data.hex()})
            elif change == "picture":
                recording.pictures.add(f"frames/{number}", data)
            elif change == "alias" and recording.pictures.spans:
                recording.pictures.alias("latest", next(reversed(recording.pictures.spans)))
            elif change == "file":
                file = File(id=new_id("file"), name="a", size=len(data), status="complete", kind="upload")
                (source / "files" / file.id).write_bytes(data)
                journal.files.put(file.id, file)
            elif change == "cut":
                recording.events.add("slept", {})
                head = folder.cut(reached, Counters(), [])
                mirror, reached, spans = mirror + b"".join(folder.chunks(head)), head.end, spans | head.pictures
        journal.close()

        asyncio.run(unpack(SegmentReader(in_pieces(mirror, piece_size)), Path(name) / "copy", reached))
        assert contents(Path(name) / "copy") == contents(source)
        assert spans == recording.pictures.spans
        with pytest.raises(CellwrightError, match="cut short"):
            asyncio.run(unpack(SegmentReader(in_pieces(mirror[:-1], piece_size)), Path(name) / "torn", reached))


def test_a_node_cannot_name_a_path_for_another_to_write():
    file = '{"id": "../../journal", "name": "a", "size": 1, "status": "complete", "kind": "upload"}'
    rest = '"events": [], "pictures": {}, "states": {}, "counters": {}, "restrictions": []'
    head = f'{{"start": [0, 0, 0, 0], "end": [0, 0, 0, 0], "files": [{file}], {rest}}}'
    assert parse_head(head.replace("../../journal", new_id("file")).encode()).files
    with pytest.raises(CellwrightError, match="bad_segment"):
        parse_head(head.encode())


def test_a_day_of_checkpoints_leaves_few_segments():
    mirror = []
    for number in range(1, 5001):
        kept = segments_to_keep(mirror)
        rounds = number - sum(segment.rounds for segment in kept)
        mirror = [*kept, Segment(id="", end=Extent(), size=500 * rounds, body_offset=0, downloads=0, rounds=rounds)]
        assert len(mirror) <= math.log2(number) + 1
