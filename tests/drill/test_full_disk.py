"""The whole data folder of `cellwright up` fills while sessions are at work, and then gets room again."""

import asyncio
import threading
from contextlib import closing

import psutil
import pytest
from aiohttp import web

from tests.harness.disk import SmallDisk
from tests.harness.stack import Stack
from tests.harness.waiting import eventually
from tests.memory.pages import STORE, events_in, everywhere, stored, unpack

pytestmark = pytest.mark.slow

ORDER = f"""{STORE}<button onclick="fetch('/order', {{method: 'POST'}})">Order</button>"""
CLICK = {"actions": [{"type": "click", "selector": "button"}]}
ATTACHMENT = {"Content-Disposition": "attachment; filename=a.bin"}


@pytest.fixture
def disk(tmp_path):
    with closing(SmallDisk(tmp_path / "data", 160)) as small:
        yield small


@pytest.fixture
def cramped(tmp_path, disk):
    with closing(Stack(tmp_path, warm=0, env={"CELLWRIGHT_MIN_FREE_DISK_MB": "8"})) as stack:
        yield stack


def download_link(site, megabytes, *, announced, then=None):
    """It sends that much, and then stays open until `then` is set, when it is cut short."""

    async def send(request):
        response = web.StreamResponse(headers=ATTACHMENT)
        response.content_length = (megabytes + bool(then)) * 2**20 if announced else None
        await response.prepare(request)
        for _ in range(megabytes):
            await response.write(bytes(2**20))
        if then:
            await asyncio.to_thread(then.wait, 120)
            request.transport.abort()
        return response

    return f"<a id=get href='{site.route(send)}'>Get</a>"


def browsers_of(stack):
    """The folders that running browsers were given."""
    commands = (" ".join(process.info["cmdline"] or []) for process in psutil.process_iter(["cmdline"]))
    running = [command for command in commands if "--remote-debugging" in command]
    return [folder for folder in stack.data.glob("node/browsers/*") if any(folder.name in each for each in running)]


def test_a_full_disk_is_told_truthfully_and_loses_nothing(cramped, disk, site):
    client, api, never = cramped.sdk(), cramped.http(), threading.Event()
    site.page("", "/order")
    url = site.page(ORDER + download_link(site, 1, announced=True, then=never))
    saving = client.sessions.create(url, profile="shop")
    saving.evaluate("keep('t0ken')")
    saving.click("#get")
    uploading = client.sessions.create(url)
    clicking = client.sessions.create(url)
    idle = client.sessions.create(url, policy={"idle_timeout_s": 8})
    assert len(browsers_of(cramped)) == 4

    def click(key):
        return api.post(f"/v1/sessions/{clicking.id}/actions", json=CLICK, headers={"Idempotency-Key": key})

    # The last page of each file still has some room, so the first clicks run.
    done = []
    while True:
        disk.fill()
        if (refused := click(str(len(done)))).status_code != 200:
            break
        assert refused.json()["ok"], refused.text
        done.append(refused.json())
    assert (refused.status_code, refused.json()["code"]) == (503, "disk_full")
    assert "did not run" in refused.json()["detail"]
    assert [click(str(number)).json() for number in range(len(done))] == done
    assert len(site.hits("/order")) == len(done)
    assert (api.get("/readyz").json()["code"], api.get("/healthz").status_code) == ("disk_full", 200)
    # On a connection of its own, since one whose body is refused midway is closed.
    upload = cramped.http().post(f"/v1/sessions/{uploading.id}/files", files={"file": ("a.bin", bytes(2**22))})
    assert (upload.status_code, upload.json()["code"]) == (503, "disk_full")
    assert api.post("/v1/sessions", json={}).status_code == 503

    # Its profile cannot be stored yet, unless another browser has just left some room. Its own browser goes at once.
    assert api.delete(f"/v1/sessions/{saving.id}").status_code in (200, 503)
    eventually(lambda: disk.fill() or len(browsers_of(cramped)) == 2, 40)

    disk.make_room()
    never.set()
    eventually(lambda: api.get("/readyz").status_code == 200)
    assert api.delete(f"/v1/sessions/{saving.id}").json()["profile_saved"] is True
    assert eventually(lambda: idle.refresh().end_reason) == "idle_timeout"
    assert click(str(len(done))).json()["ok"]
    assert len(site.hits("/order")) == len(done) + 1
    with client.sessions.create(url, profile="shop") as again:
        assert again.evaluate("atFirstScript") == everywhere("t0ken")

    clicking.close()
    for session, actions in ((saving, 3), (idle, 1), (clicking, len(done) + 2)):
        stored(api, session.id)
        events = events_in(unpack(api.get(f"/v1/sessions/{session.id}/recording", follow_redirects=True).content))
        assert [event["data"]["seq"] for event in events if event["type"] == "action"] == [*range(1, actions + 1)]
        assert events[-1]["type"] == "closed"
    assert "request failed" not in cramped.log.read_text()


@pytest.mark.parametrize("announced", [True, False])
def test_a_failed_download_names_its_cause(cramped, disk, site, announced):
    def failure(link):
        session.navigate(site.page(link))
        return session.act([{"type": "click", "selector": "a"}, {"type": "wait", "download": True}]).failure.message

    session, at_once = cramped.sdk().sessions.create(), threading.Event()
    at_once.set()
    disk.fill(leaving=40 * 2**20)
    assert "connection broke" in failure(download_link(site, 1, announced=announced, then=at_once))
    for megabytes in (25, 60):  # The first arrives, and cannot be copied out of the browser's folder.
        assert "disk is full" in failure(download_link(site, megabytes, announced=announced))
