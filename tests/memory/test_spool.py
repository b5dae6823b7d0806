import hashlib
import io
import os
import tarfile
import zlib
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cellwright_node.capture.recording.spool import Spool
from cellwright_protocol.bundles import Ack, BundleIndex
from cellwright_protocol.nodes import Outcome, SessionSpec
from cellwright_protocol.recording.bundle import Contents, write_bundle
from cellwright_protocol.recording.files import RecordingFiles
from cellwright_wire.errors import CellwrightError
from cellwright_wire.ids import new_id
from cellwright_wire.recordings import MAX_EVENT_BYTES, Event
from cellwright_wire.results import File

NOW = datetime.now(UTC)


def contents_of(recording, downloads=()):
    spec = SessionSpec(id=new_id("ses"), workspace_id=new_id("wsp"), options={}, expires_at=NOW)
    return Contents(spec, Outcome(reason="closed", ended_at=NOW), recording, list(downloads))


def started(node_dir):
    spool = Spool(node_dir, 0)
    spool.revalidate()
    return spool


@pytest.fixture
def published(tmp_path):
    spool, recording = started(tmp_path), RecordingFiles(tmp_path)
    recording.events.add("started", {})
    contents = contents_of(recording)
    spool.publish(contents, tmp_path)
    return spool.get(contents.spec.id)


def names_in(folder):
    return sorted(path.suffix for path in folder.iterdir())


def test_only_an_exact_ack_deletes(tmp_path, published):
    spool = started(tmp_path)
    assert spool.overdue() == [published.session_id]
    for wrong in (
        Ack(length=published.length + 1, sha256=published.sha256),
        Ack(length=published.length, sha256="0" * 64),
    ):
        with pytest.raises(CellwrightError, match="ack_mismatch"):
            spool.acknowledge(published.session_id, wrong)
    assert names_in(spool.folder) == [".bundle", ".ready"]
    for _ in range(2):
        spool.acknowledge(published.session_id, published)
    assert (names_in(spool.folder), spool.session_ids()) == ([], [])


def flip(bundle, _sidecar):
    data = bytearray(bundle.read_bytes())
    data[20] ^= 1
    bundle.write_bytes(data)


def link(bundle, _sidecar):
    bundle.symlink_to(bundle.rename(bundle.parent.parent / "elsewhere"))


FAULTS = {
    "corrupt": (flip, False),
    "partial": (lambda bundle, _: os.truncate(bundle, 30), False),
    "symlinked": (link, False),
    "hard-linked": (lambda bundle, _: os.link(bundle, bundle.parent.parent / "elsewhere"), False),
    "outside": (lambda _, sidecar: sidecar.write_text(sidecar.read_text().replace('"path":"', '"path":"../')), True),
    "torn sidecar": (lambda _, sidecar: os.truncate(sidecar, 30), True),
    "no sidecar": (lambda _, sidecar: sidecar.unlink(), True),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_start_up_quarantines_and_an_ack_clears_only_what_is_intact(tmp_path, published, fault):
    damage, intact = FAULTS[fault]
    bundle = tmp_path / "spool" / published.path
    damage(bundle, bundle.with_suffix(".ready"))
    spool = started(tmp_path)
    assert (names_in(spool.folder), spool.session_ids()) == ([], [])
    assert ".bundle" in names_in(tmp_path / "quarantine")
    spool.acknowledge(published.session_id, published)
    assert (names_in(tmp_path / "quarantine") == []) == intact


def test_a_node_with_no_room_refuses(tmp_path):
    with pytest.raises(CellwrightError, match="cannot_record"):
        Spool(tmp_path, 2**60).require_room()


@settings(max_examples=40)
@given(st.lists(st.binary(max_size=1500), min_size=1, max_size=5), st.text(max_size=300), st.integers(0, 9000))
def test_a_tape_cut_anywhere_makes_an_archive_whose_parts_inflate_alone(tmp_path_factory, pictures, name, cut):
    folder = tmp_path_factory.mktemp("recording")
    recording = RecordingFiles(folder)
    for number, picture in enumerate(pictures):
        recording.pictures.add(f"frames/{number}", picture)
        recording.pictures.alias(f"steps/{number}", f"frames/{number}")
        recording.events.add("console", {"text": name})
    for part in (recording.pictures, recording.events):
        os.truncate(part.path, min(cut, part.size))
    recording = RecordingFiles(folder)
    recording.load()
    recording.events.add("closed", {})
    (folder / "file").write_bytes(pictures[0])
    file = File(id="fil_1", name=f"../{name}", size=0, status="complete", kind="download")

    ready = write_bundle(contents_of(recording, [(file, folder / "file")]), folder / "bundle", "bundle")
    bundle = (folder / "bundle").read_bytes()
    assert (len(bundle), hashlib.sha256(bundle).hexdigest()) == (ready.length, ready.sha256)
    index = BundleIndex.model_validate_json(bundle[-ready.index_length :])

    def inflate(span):
        return zlib.decompressobj(-15).decompress(bundle[span.offset : span.offset + span.length])

    with tarfile.open(fileobj=io.BytesIO(zlib.decompress(bundle[: ready.archive_length], 31))) as tar:
        for picture, span in index.pictures.items():
            assert inflate(span) == tar.extractfile(f"{picture}.jpg").read() == pictures[int(picture.split("/")[1])]
        lines = b"".join(inflate(run.span) for run in index.events)
        assert lines == tar.extractfile("events.jsonl").read()
        assert tar.getnames()[-1].count("/") == 2
    assert [Event.model_validate_json(line).id for line in lines.splitlines()] == list(
        range(1, len(recording.events.types) + 1)
    )
    assert inflate(index.files[0][1]) == pictures[0]


def test_an_event_that_is_too_large_or_too_deep_is_cut_and_says_so(tmp_path):
    deep = []
    for _ in range(200):
        deep = [deep]
    log = RecordingFiles(tmp_path).events
    for value in ("é" * 10**6, deep, [["x" * 3000] * 50] * 50):
        assert log.add("action", {"seq": 7, "value": value}) <= MAX_EVENT_BYTES
    events = [Event.model_validate_json(line) for line in log.path.read_bytes().splitlines()]
    assert [(event.data["seq"], event.data["truncated"]) for event in events] == [(7, True)] * 3
