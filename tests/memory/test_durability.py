"""Real processes are killed on the way from close to ACK."""

import hashlib
import json
import os
import re
import shutil
import signal
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from cellwright_cli.embedded.home import Home
from tests.harness.stack import Stack
from tests.harness.waiting import eventually
from tests.memory.pages import STORE, download, events_in, everywhere, stored, unpack
from tests.memory.stalling import Stalls

STEPS = ["before publish", "after publish", "before read", "during read", "before ack", "after ack"]


class Rig:
    def __init__(self, stack, stalls, minio):
        self.stack, self.stalls, self._minio = stack, stalls, minio
        self.api, self.client = stack.http(), stack.sdk()
        self.node = stack.data / "node"

    def objects(self, session_id):
        if self._minio is None:
            return sorted(path.name for path in self.stack.data.glob(f"storage/*/recordings/{session_id}/*"))
        listing = self._minio.client.list_objects_v2(Bucket=self.stack.env["CELLWRIGHT_R2_BUCKET"])
        return [Path(found["Key"]).name for found in listing.get("Contents", ()) if session_id in found["Key"]]

    def archive(self, session_id):
        reply = self.api.get(f"/v1/sessions/{session_id}/recording", follow_redirects=True)
        assert (reply.status_code, len(reply.history)) == (200, 1 if self._minio else 0), reply.text
        return reply.content

    def left_on_node(self):
        return [path for part in ("spool", "quarantine", "sessions") for path in (self.node / part).iterdir()]


@pytest.fixture(scope="module", params=["folder", "r2"])
def rig(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("durable")
    sockets, minio = Home(folder / "data").sockets, request.getfixturevalue("minio") if request.param == "r2" else None
    env = {
        "CELLWRIGHT_NODE_LISTEN": f"unix://{sockets}/behind.sock",
        "CELLWRIGHT_WORKERS": json.dumps({"default": 1, "recordings": 10}),
        "CELLWRIGHT_HEARTBEAT_INTERVAL_S": "0.3",
        "CELLWRIGHT_CREATE_WAIT_S": "0",
        "CELLWRIGHT_RECORDING_MAX_MB": "2",
        **(minio.new_bucket() if minio else {}),
    }
    with (
        closing(Stalls(sockets / "node.sock", sockets / "behind.sock")) as stalls,
        closing(Stack(folder, warm=0, env=env)) as stack,
    ):
        yield Rig(stack, stalls, minio)
    shutil.rmtree(stack.data)


on_one_backend = pytest.mark.parametrize("rig", ["folder"], indirect=True)


@pytest.mark.parametrize("victim", ["jobs", "node"])
@pytest.mark.slow
def test_a_kill_at_any_step_leaves_exactly_one_intact_recording(rig, victim):
    def close_at(step):
        session = rig.client.sessions.create(tier="shared")
        session.evaluate(f"'{session.id}'")
        rig.stalls.planned[session.id] = step
        if step == "while packing":  # Opening a pipe blocks, and this one is where the sidecar's draft goes.
            os.mkfifo(rig.node / "sessions" / session.id / f"{session.id}.ready")
        session.close()
        return session.id

    metered = "SELECT COUNT(*) FROM artifact_usage WHERE stored_bytes > 0"
    eventually(lambda: not rig.left_on_node())
    [(metered_before,)] = rig.stack.sql(metered)
    held = [close_at(step) for step in STEPS]
    unindexed = close_at("during read")
    eventually(lambda: rig.stalls.reached >= {*held, unindexed})
    drafts = []
    if victim == "node":
        held.append(close_at("while packing"))
        drafts = [rig.node / "sessions" / held[-1] / f"{held[-1]}{suffix}" for suffix in (".ready", ".bundle")]
        eventually(lambda: drafts[1].exists() and drafts[1].stat().st_size)

    with closing(sqlite3.connect(rig.stack.data / "cellwright.db", isolation_level=None, timeout=30)) as sql:
        sql.execute("BEGIN IMMEDIATE")  # One pull can now store, but not index.
        del rig.stalls.planned[unindexed]
        eventually(lambda: rig.objects(unindexed) == ["label", "private", "recording.tar.gz"])
        before = rig.stack.pid(victim)
        os.killpg(before, signal.SIGKILL)
        for pipe in drafts[:1]:
            pipe.unlink()
        if victim == "jobs":  # As if its leases had run out, which takes seconds.
            sql.execute("UPDATE tasks SET not_before = NULL, sweep_at = '2001-01-01 00:00:00'")
        sql.execute("COMMIT")
    eventually(lambda: rig.stack.pid(victim) != before)
    rig.stalls.planned.clear()

    pulls = "SELECT 1 FROM tasks WHERE kind = 'pull_recording'"
    eventually(lambda: not rig.left_on_node() and not rig.stack.sql(pulls), 40)
    for session_id in [*held, unindexed]:
        events = events_in(unpack(rig.archive(session_id)))
        assert [event["data"]["value"] for event in events if event["type"] == "action"] == [session_id]
        assert events[-1]["type"] == "closed"
        assert rig.objects(session_id) == ["label", "private", "recording.tar.gz"]
    assert rig.stack.sql(metered)[0][0] - metered_before == len(held) + 1


@pytest.mark.slow
def test_a_gigabyte_passes_through_in_under_200_mb(rig, site):
    session = rig.client.sessions.create(tier="shared")
    download(session, site, b"start")
    [file] = (rig.node / "sessions" / session.id / "files").iterdir()
    os.truncate(file, 10**9)
    session.close()
    eventually(lambda: rig.client.recordings.status(session.id).status == "stored", 100)

    with rig.api.stream("GET", f"/v1/sessions/{session.id}/files/{file.name}") as reply:
        chunks = reply.iter_raw()
        first = next(chunks)
        assert (first[:6], len(first) + sum(map(len, chunks))) == (b"start\0", 10**9)
    for child in ("node", "jobs", "api-0"):
        leader = psutil.Process(rig.stack.pid(child))
        for process in [leader, *(leader.children() if child == "api-0" else ())]:
            peak_kb = int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
            print(child, peak_kb // 1024, "MB")
            assert peak_kb * 1024 < 200e6, child
    rig.stack.sdk(rig.stack.admin_key).recordings.delete(session.id)


@on_one_backend
def test_a_bundle_spoilt_on_the_way_is_pulled_again_and_one_spoilt_on_disk_is_quarantined(rig):
    in_transit, on_disk = (rig.client.sessions.create(tier="shared") for _ in range(2))
    rig.stalls.planned |= {in_transit.id: "spoil read", on_disk.id: "before read"}
    in_transit.close()
    on_disk.close()
    eventually(lambda: on_disk.id in rig.stalls.reached)
    with (rig.node / "spool" / f"{on_disk.id}.bundle").open("r+b") as bundle:
        bundle.write(b"rot")
    del rig.stalls.planned[on_disk.id]

    stored(rig.api, in_transit.id)
    [(ready,)] = rig.stack.sql("SELECT ready FROM recordings WHERE session_id = :id", id=in_transit.id)
    [folder] = rig.stack.data.glob(f"storage/*/recordings/{in_transit.id}")
    whole = (folder / "recording.tar.gz").read_bytes() + (folder / "private").read_bytes()
    assert (in_transit.id in rig.stalls.planned, hashlib.sha256(whole).hexdigest()) == (
        False,
        json.loads(ready)["sha256"],
    )
    eventually(lambda: rig.client.recordings.status(on_disk.id).status == "lost")
    assert rig.objects(on_disk.id) == []
    quarantined = list((rig.node / "quarantine").iterdir())
    assert len(quarantined) == 2
    for path in quarantined:
        path.unlink()


@on_one_backend
def test_a_restarted_node_goes_on_recording_and_close_waits_for_the_save(rig, site):
    url = site.page(STORE)
    session = rig.client.sessions.create(url, tier="shared", profile={"name": "shop"})
    saving = rig.client.sessions.create(url, tier="shared", profile={"name": "late"})
    early = session.act([{"type": "evaluate", "expression": "keep('before')"}] * 2).results[0].seq
    saving.evaluate("keep('late')")
    rig.api.get(f"/v1/sessions/{session.id}/steps/{early}/picture").raise_for_status()

    os.killpg(rig.stack.pid("node"), signal.SIGKILL)
    refused = rig.api.delete(f"/v1/sessions/{saving.id}")
    assert (refused.status_code, "not saved yet" in refused.text, saving.refresh().status) == (503, True, "closing")
    assert saving.close().profile_saved is True
    session.evaluate("keep('after')")
    session.close()

    assert [step.seq for step in rig.client.recordings.steps(session.id)] == [1, 2, 3, 4]
    for start, token in [
        (lambda: session.fork(early), "before"),
        (lambda: rig.client.sessions.create(url, tier="shared", profile={"name": "shop"}), "after"),
        (lambda: rig.client.sessions.create(url, tier="shared", profile={"name": "late"}), "late"),
    ]:
        with start() as successor:
            assert successor.evaluate("atFirstScript") == everywhere(token)


@on_one_backend
def test_a_lost_node_that_returns_has_its_recordings_taken(rig):
    session = rig.client.sessions.create(tier="shared")
    session.evaluate("'kept'")

    def lost():
        return rig.stack.sql("SELECT 1 FROM nodes WHERE lost_at IS NOT NULL")

    rig.stack.send_signal("node", signal.SIGSTOP)
    try:
        # As if it had been silent for a minute. A heartbeat that was already on its way undoes the first try.
        eventually(lambda: rig.stack.sql("UPDATE nodes SET lost_at = heard_at") or time.sleep(0.2) or lost())
        session.close()
        eventually(lambda: rig.client.recordings.status(session.id).status == "lost")
    finally:
        rig.stack.send_signal("node", signal.SIGCONT)
    stored(rig.api, session.id)
    assert session.info.end_reason == "node_lost"
    assert [event.data["value"] for event in rig.client.recordings.events(session.id, types=["action"])] == ["kept"]


@on_one_backend
def test_a_node_that_cannot_record_takes_only_unrecorded_sessions(rig):
    eventually(lambda: not rig.left_on_node())
    (rig.node / "spool").rmdir()
    try:
        assert rig.api.post("/v1/sessions", json={"tier": "shared"}).json()["code"] == "cannot_record"
        rig.client.sessions.create(tier="shared", record=False).close()
    finally:
        (rig.node / "spool").mkdir()


@on_one_backend
def test_a_flood_is_dropped_aloud_and_crowds_out_no_action(rig, site):
    with rig.client.sessions.create(site.page("<a href=#>Home</a>"), tier="shared") as session:
        session.evaluate("for (let n = 0; n < 400; n++) console.log(n + 'x'.repeat(1000))")
        session.evaluate("'still here'")
    events = list(rig.client.recordings.events(session.id, types=["action", "dropped", "closed"]))
    assert [event.data["what"] for event in events if event.type == "dropped"] == ["console events"]
    assert (events[-2].data["value"], events[-1].data["dropped"]["console events"] > 100) == ("still here", True)
