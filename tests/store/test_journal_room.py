"""How much a session's files take of the disk, and what they do when it is full."""

import json
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import AsyncMock, Mock

import pytest

from cellwright_node.events.redactor import Redactor
from cellwright_node.events.stream import Events
from cellwright_node.guards.vault import VaultGuard
from cellwright_node.page.model.assignment import SavedTabs
from cellwright_node.page.model.files import Files
from cellwright_node.server.host import Host
from cellwright_node.session.journal import Journal
from cellwright_node.session.lifecycle import Session
from cellwright_node.session.live_control import Controls
from cellwright_protocol.nodes import SessionSpec
from cellwright_protocol.recording.files import RecordingFiles
from cellwright_wire.errors import CellwrightError
from cellwright_wire.live import LinkOptions, Viewer
from cellwright_wire.recordings import EventQuery
from cellwright_wire.sessions import EndReason
from tests.harness.disk import SmallDisk

LONG = "x" * 10_000


@pytest.fixture
def disk(tmp_path):
    with closing(SmallDisk(tmp_path / "disk", 1)) as small:
        yield small


@pytest.fixture
def journal(tmp_path):
    with closing(Journal(tmp_path / "journal")) as opened:
        yield opened


def test_a_thousand_downloads_take_a_few_hundred_bytes_each(journal, tmp_path):
    files = Files(SimpleNamespace(journal=journal, folder=tmp_path), None)
    for number in range(1000):
        file = files.begin(f"{number}.bin", "download")
        file.size = 100
        files.end(file)
    assert journal.size < 500_000
    with closing(Journal(tmp_path / "journal")) as again:
        adopted = Files(SimpleNamespace(journal=again, folder=tmp_path), None)
        assert (adopted.all, adopted.download_bytes, adopted.room) == (files.all, 100_000, files.room)


def test_hand_offs_and_hidden_values_take_as_much_the_last_time_as_the_first(journal):
    events = Events()
    controls, vault = (
        Controls("ses_1", journal, events),
        VaultGuard(journal, Redactor(), events.passwords, bytes(32), []),
    )
    sizes = [journal.size]
    for number in range(100, 140):
        link = controls.add_link(LinkOptions(control=True))
        controls.take(Viewer(holder=link.id, may_control=True, by_link=True))
        controls.end("handed_back")
        vault.hide([f"token-{number}"])
        sizes.append(journal.size)
    assert sizes[-1] - sizes[-2] < 1.1 * (sizes[1] - sizes[0])


def test_a_journal_of_format_1_is_adopted_and_goes_on(tmp_path):
    file = {"id": "file_1", "name": "a", "size": 5, "status": "complete", "kind": "download", "error": None}
    cut_off = file | {"id": "file_2", "status": "in_progress"}
    entries = [
        {"format": 1},
        {"set": "files", "value": [file | {"id": "file_0"}]},
        {"set": "files", "value": [file, cut_off]},
        {"set": "tabs", "value": {"ids": {"AB": ["t2", None]}, "active": "t2", "opened": 2}},
        {"begin": "key", "digest": "d"},
        {"done": "key", "step": "reply"},
    ]
    (tmp_path / "journal").write_text("".join(f"{json.dumps(entry)}\n" for entry in entries))
    for opened in (2, 3):
        with closing(Journal(tmp_path / "journal")) as journal:
            files = Files(SimpleNamespace(journal=journal, folder=tmp_path), None)
            assert {name: each.status for name, each in files.all.items()} == {"file_1": "complete", "file_2": "failed"}
            assert journal.tabs.get() == SavedTabs(active="t2", opened=opened)
            assert journal.tabs_by_target.read() == {"AB": ("t2", None)}
            assert journal.reply(journal.attempts["key"]) == "reply"
            journal.tabs.set(SavedTabs(active="t2", opened=3))


def test_on_a_full_disk_what_has_happened_waits_and_what_would_happen_is_refused(disk):
    with closing(Journal(disk.folder / "journal")) as journal:
        journal.begin("ran", "digest")
        disk.fill()
        journal.finish("ran", LONG)
        journal.put("files", "one", LONG)
        assert journal.reply(journal.attempts["ran"]) == LONG
        for refused in (lambda: journal.begin("next", "digest"), lambda: journal.commit("seq", 1)):
            with pytest.raises(CellwrightError, match="disk_full"):
                refused()
        assert (list(journal.attempts), journal.state) == (["ran"], {})
        disk.make_room()
        journal.begin("next", "digest")
    with closing(Journal(disk.folder / "journal")) as journal:
        assert [journal.reply(attempt) for attempt in journal.attempts.values()] == [LONG, None]
        assert journal.collections["files"] == {"one": LONG}


async def test_a_recording_is_read_from_memory_while_the_disk_is_full_and_is_whole_afterwards(disk):
    recording = RecordingFiles(disk.folder)
    recording.events.add("console", {"text": "first"})
    disk.fill()
    recording.events.add("console", {"text": LONG})
    recording.states.add("latest", LONG.encode())
    lines = await recording.events.read(EventQuery())
    assert [json.loads(line)["data"]["text"] for line in lines.splitlines()] == ["first", LONG]
    assert recording.states.read("latest") == LONG.encode()
    disk.make_room()
    recording.flush()
    (again := RecordingFiles(disk.folder)).load()
    assert (await again.events.read(EventQuery()), again.states.read("latest")) == (lines, LONG.encode())


async def test_one_sessions_error_does_not_stop_the_clock_of_the_next():
    broken, next_one = Mock(**{"tick.side_effect": OSError("broken")}), Mock()
    await Host._tick(Mock(sessions={"broken": broken, "next": next_one}))
    next_one.tick.assert_called_once()


async def test_a_session_ends_whatever_fails_as_it_stops(journal, tmp_path):
    journal.spec.set(SessionSpec(id="ses_1", workspace_id="ws_1", options={}, expires_at="2100-01-01T00:00:00Z"))
    session = Session(tmp_path, journal, Mock(), 2**20, on_end := Mock())
    session._services = Mock(batches=AsyncMock(**{"close.side_effect": OSError("broken")}), egress=Mock(used_bytes=0))
    assert (await session.stop(EndReason.CLOSED)).reason == EndReason.CLOSED
    on_end.assert_called_once_with(session)
