import io
import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import av
import pytest
from PIL import Image

from cellwright import NotFoundError
from tests.harness.cdp import RawCdp
from tests.harness.waiting import eventually
from tests.memory.pages import download, events_in, stored, unpack

SSE = {"Accept": "text/event-stream"}


def colour_of(jpeg):
    pixel = Image.open(io.BytesIO(jpeg)).getpixel((50, 50))
    return {(1, 0, 0): "red", (0, 1, 0): "lime", (0, 0, 1): "blue"}.get(tuple(part > 128 for part in pixel))


def paint(colour):
    return f"document.body.style.background = '{colour}'"


def test_a_replay_reads_the_same_before_and_after_close(client, api, site, tmp_path):
    session = client.sessions.create(
        site.page("<body style='background: red'><a href=#>Home</a>"), tier="shared", metadata={"a": "b"}
    )
    path, colours = f"/v1/sessions/{session.id}", ["red", "lime", "blue"]
    for number, colour in enumerate(colours):
        if number:
            session.evaluate(paint(colour))
        assert colour_of(api.get(f"{path}/steps/{number + 1}/picture").content) == colour
    live = list(client.recordings.steps(session.id))
    assert api.get(f"{path}/recording").json()["code"] == "recording_pending"
    session.close()
    assert list(client.recordings.steps(session.id)) == live, "unreadable on its way to storage"

    archive = client.recordings.download(session.id, tmp_path / "recording.tar.gz")
    assert list(client.recordings.steps(session.id)) == live
    assert [colour_of(client.recordings.picture(step)) for step in live] == colours
    frames = list(client.recordings.frames(session.id))
    assert list(dict.fromkeys(filter(None, (colour_of(client.recordings.picture(f)) for f in frames)))) == colours
    page = api.get(f"{path}/steps", params={"limit": 2}).json()
    rest = api.get(f"{path}/steps", params={"cursor": page["next_cursor"]}).json()
    assert ([step["seq"] for step in page["data"] + rest["data"]], rest["next_cursor"]) == ([1, 2, 3], None)

    files = unpack(archive.read_bytes())
    subprocess.run(["tar", "-xzf", archive, "-C", tmp_path], check=True)
    assert colour_of((tmp_path / "steps" / "2.jpg").read_bytes()) == "lime"
    assert {name.partition("/")[0] for name in files} == {"manifest.json", "events.jsonl", "frames", "steps"}
    assert json.loads(files["manifest.json"])["metadata"] == {"a": "b"}
    assert [e for e in events_in(files) if e["type"] != "frame"] == api.get(f"{path}/events").json()["data"]

    with av.open(client.recordings.video(session.id, tmp_path / "video.mp4")) as video:
        decoded = list(video.decode(video=0))
    assert decoded[-1].to_image().getpixel((50, 50))[2] > 200
    assert decoded[-2].time == pytest.approx((frames[-1].time - frames[0].time).total_seconds(), abs=0.01)


def test_an_animated_page_is_sampled_and_its_last_look_is_kept(client, site):
    spin = (
        "const spin = (n) => { document.body.textContent = n; if (!window.done) requestAnimationFrame(spin) }; spin(0)"
    )
    with client.sessions.create(
        site.page(f"<body style='background: red'><script>{spin}</script>"), tier="shared"
    ) as session:
        eventually(lambda: len(list(client.recordings.frames(session.id))) >= 3)
        session.evaluate(f"done = true, {paint('blue')}")
    frames = list(client.recordings.frames(session.id))
    assert len(frames) <= 3 + 4 * (frames[-1].time - frames[0].time).total_seconds()
    assert colour_of(client.recordings.picture(list(client.recordings.steps(session.id))[-1])) == "blue"


def test_a_raw_cdp_session_is_recorded_and_can_be_forked(client, api, site):
    script = "console.log('hello'); console.error('oh'); localStorage.a = 'raw'"
    url = site.page(f"<body style='background: lime'><script>{script}</script>")
    with client.sessions.create() as session, RawCdp(session.cdp_url) as cdp:
        page = cdp.attach()
        cdp.call("Page.navigate", {"url": url}, page)
        eventually(lambda: cdp.evaluate(page, "document.readyState == 'complete' && location.href") == url)
    assert [event.data["url"] for event in client.recordings.events(session.id, types=["navigation"])] == [url]
    path = f"/v1/sessions/{session.id}"
    assert [entry["text"] for entry in api.get(f"{path}/console?errors=true").json()["data"]] == ["oh"]
    first = api.get(f"{path}/console?limit=1").json()
    rest = api.get(f"{path}/console", params={"cursor": first["next_cursor"]}).json()
    assert [entry["text"] for entry in first["data"] + rest["data"]] == ["hello", "oh"]
    assert api.get(f"{path}/network").json()["data"][0]["url"] == url
    assert colour_of(client.recordings.picture(list(client.recordings.frames(session.id))[-1])) == "lime"
    with session.fork(url=site.page("<a href=#>Home</a>"), tier="shared") as fork:
        assert fork.evaluate("localStorage.a") == "raw"


def test_events_stream_through_any_replica_and_resume_also_after_close(stack, workspace, client, api):
    session = client.sessions.create(tier="shared")
    session.evaluate("'one\\u2028'")
    with ThreadPoolExecutor(1) as threads:
        other = stack.sdk(workspace.api_key, replica=1)
        followed = threads.submit(list, other.recordings.follow(session.id))
        with api.stream("GET", f"/v1/sessions/{session.id}/events?type=action", headers=SSE) as stream:
            lines = (line for line in stream.iter_lines() if line.startswith("id: "))
            first = int(next(lines).removeprefix("id: "))
            session.evaluate("'two'")
            assert int(next(lines).removeprefix("id: ")) > first
        session.close()
        events = followed.result(30)
    assert [event.data["value"] for event in events if event.type == "action"] == ["one\u2028", "two"]
    assert (events[0].type, events[-1].type, events[-1].data["reason"]) == ("started", "closed", "closed")

    stored(api, session.id)
    assert list(client.recordings.follow(session.id, after=first)) == [e for e in events if e.id > first]
    assert list(client.recordings.follow(session.id, types=["action"], after=events[-2].id)) == []
    assert api.get(f"/v1/sessions/{session.id}/events", headers={"Last-Event-ID": "x"}).status_code == 400


def test_a_stream_ends_when_its_key_is_revoked(stack, client, admin):
    key = admin.post("/v1/keys", json={"name": "watcher", "scopes": ["sessions:read"]}).json()
    session = client.sessions.create(tier="shared")
    with stack.http(key["key"]).stream("GET", f"/v1/sessions/{session.id}/events", headers=SSE) as stream:
        lines = stream.iter_lines()
        assert any("started" in line for line in lines)
        admin.delete(f"/v1/keys/{key['id']}").raise_for_status()
        assert not any("closed" in line for line in lines)
    assert session.refresh().status == "running"


@pytest.mark.parametrize("record", [True, False])
def test_a_download_can_be_fetched_after_close(client, api, site, record):
    data = bytes(range(256)) * 10_000
    with client.sessions.create(tier="shared", record=record) as session:
        download(session, site, data)
    [file] = api.get(f"/v1/sessions/{session.id}/files").json()["data"]
    assert (file["name"], file["size"]) == ("report.bin", len(data))
    assert api.get(f"/v1/sessions/{session.id}/files/{file['id']}").content == data
    recording = api.get(f"/v1/sessions/{session.id}/recording")
    if record:
        assert unpack(recording.content)[f"files/{file['id']}/report.bin"] == data
    else:
        assert recording.json()["code"] == "not_recorded"


def test_an_unrecorded_session_leaves_nothing(stack, client):
    with client.sessions.create(tier="shared", record=False) as session:
        session.evaluate("1")
        assert not {"events.jsonl", "states"} & {p.name for p in (stack.data / "node/sessions" / session.id).iterdir()}
    assert not stack.sql("SELECT 1 FROM recordings WHERE session_id = :id", id=session.id)
    with pytest.raises(NotFoundError, match="record=false"):
        list(client.recordings.events(session.id))


def test_a_recording_is_its_workspaces_alone_until_an_admin_deletes_it(stack, workspace, client, api, admin):
    with client.sessions.create(tier="shared") as session:
        session.evaluate("1")
    stored(api, session.id)
    path, stranger = f"/v1/sessions/{session.id}", stack.http(stack.new_workspace().admin_key)
    for part in ("events", "steps", "steps/1/picture", "frames", "recording", "recording/status"):
        assert (api.get(f"{path}/{part}").status_code, stranger.get(f"{path}/{part}").status_code) == (200, 404), part

    assert api.delete(f"{path}/recording").status_code == 403
    assert admin.delete(f"{path}/recording").status_code == 204
    assert api.get(f"{path}/events").json()["code"] == api.post(f"{path}/fork").json()["code"] == "recording_gone"
    eventually(lambda: not (stack.data / "storage" / workspace.id).exists())
    metered = "SELECT SUM(stored_bytes), MAX(stored_bytes) > 0 FROM artifact_usage WHERE workspace_id = :id"
    assert stack.sql(metered, id=workspace.id) == [(0, 1)]


def test_a_webhook_hears_of_the_session_and_of_its_recording(client, admin, site):
    wanted = ["session.created", "recording.ready"]
    admin.post("/v1/webhooks", json={"url": site.page("", "/hook"), "events": wanted}).raise_for_status()
    session_id = client.sessions.create(tier="shared").close().id
    eventually(lambda: len(site.hits("/hook")) == 2)
    heard = {event["type"]: event["data"] for event in (json.loads(hit.body) for hit in site.hits("/hook"))}
    assert heard["session.created"]["id"] == heard["recording.ready"]["session_id"] == session_id
    assert heard["recording.ready"]["size"] == len(admin.get(f"/v1/sessions/{session_id}/recording").content)
