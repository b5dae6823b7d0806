import io
import json
from contextlib import ExitStack, closing

import pytest
from PIL import Image
from websockets.exceptions import ConnectionClosed, InvalidStatus

from cellwright import ActionError
from cellwright_node.events.stream import Events
from cellwright_node.session import live_control as control
from cellwright_node.session.journal import Journal
from cellwright_wire import live
from cellwright_wire.errors import CellwrightError
from tests.harness.waiting import eventually, throughout
from tests.live.viewers import Viewer

FIELD = "<body style='margin:0'><input style='width:300px;height:60px'>"
SPINNING = "<p id=n></p><script>(function spin(t) { n.textContent = t; requestAnimationFrame(spin) })()</script>"


@pytest.fixture
def watch():
    with ExitStack() as cleanup:
        yield lambda *args, **options: cleanup.enter_context(closing(Viewer(*args, **options)))


def link(admin, session, **options):
    reply = admin.post(f"/v1/sessions/{session.id}/live", json=options)
    assert reply.status_code == 201, reply.text
    return reply.json()


def colour(frame):
    return tuple(round(part / 255) for part in Image.open(io.BytesIO(frame["jpeg"])).getpixel((5, 5)))


def refusal(watch, url):
    with pytest.raises(InvalidStatus) as refused:
        watch(url)
    return refused.value.response.status_code


def test_watchers_on_any_replica_follow_the_active_tab(stack, client, site, watch):
    session = client.sessions.create(site.page("<body bgcolor=red>"), viewport={"width": 800, "height": 600})
    viewers = [watch(session.live_url, replica) for replica in stack.replicas]
    for viewer in viewers:
        assert eventually(lambda: colour(viewer.next("frame")) == (1, 0, 0))  # noqa: B023
    session.new_tab(site.page("<body bgcolor=blue>"))
    for viewer in viewers:
        while colour(frame := viewer.next("frame")) != (0, 0, 1):
            pass
        assert frame["size"] == (800, 600)
        viewer.until(lambda state: [tab["active"] for tab in state["tabs"]] == [False, True])

    with pytest.raises(TimeoutError):  # At rest, frames stop.
        [viewers[0].next("frame", timeout=0.5) for _ in range(10)]
    session.close()
    assert viewers[1].next("ended")["reason"] == "session_closed"
    assert session.info.live_url is None


def test_a_watcher_that_does_not_ack_gets_two_frames_and_holds_nobody_up(client, site, watch):
    session = client.sessions.create(site.page(SPINNING))
    slow, quick = watch(session.live_url), watch(session.live_url)
    for _ in range(20):
        quick.next("frame")
    slow.next("frame", ack=False)
    slow.next("frame", ack=False)
    with pytest.raises(TimeoutError):
        slow.next("frame", timeout=1.5)
    session.navigate(site.page("<body bgcolor=lime>"))
    slow.send("ack")
    assert (0, 1, 0) in (colour(slow.next("frame")) for _ in range(3))


def test_a_hand_off_pauses_the_agent_is_announced_and_records_no_keys(stack, client, admin, site, watch):
    admin.post("/v1/webhooks", json={"url": site.page("", "/hook"), "events": ["handoff.started", "handoff.ended"]})
    session = client.sessions.create(site.page(FIELD))
    made = link(admin, session, control=True)
    person = watch(made["url"], stack.replicas[1])
    person.click(20, 20)
    person.send("text", text="before taking over")
    person.send("nonsense")
    person.next("error")
    handoff = person.take_over()
    assert person.control("POST").json()["handoff"] == handoff
    session.handoff_wait_s = 0
    with pytest.raises(ActionError, match="human_in_control"):
        session.click("input")

    person.click(20, 20)
    for key in "a.b@c.dx":
        person.send("key_down", key=key)
        person.send("key_up", key=key)
    person.send("key_down", key="Backspace", key_code=8)
    person.send("text", text=" 日本語")
    person.send("navigate", to="example.com")
    assert "link cannot" in person.next("error")["detail"]
    eventually(lambda: "a.b@c.d 日本語" in str(session.snapshot()))
    assert person.control("DELETE").json()["handoff"]["end_reason"] == "handed_back"
    assert client.live.wait(session.id, made["id"]).id == handoff["id"]
    assert session.evaluate("document.querySelector('input').value") == "a.b@c.d 日本語"

    session.close()
    events = list(client.recordings.follow(session.id))
    kinds = [event.type for event in events if event.type.startswith("handoff")]
    assert kinds == ["handoff.started", "handoff.input", "handoff.ended"]
    assert not any("a.b@" in event.model_dump_json() for event in events if event.type != "action")
    eventually(lambda: len(site.hits("/hook")) == 2)
    sent = sorted((body["type"], body["data"]["id"]) for body in (json.loads(hit.body) for hit in site.hits("/hook")))
    assert sent == [("handoff.ended", handoff["id"]), ("handoff.started", handoff["id"])]


def test_control_needs_its_own_right(client, api, workspace, site, watch):
    session = client.sessions.create(site.page(FIELD), tier="shared")
    assert api.post(f"/v1/sessions/{session.id}/live", json={"control": True}).status_code == 403
    boss = watch(session.live_url, key=workspace.admin_key)
    boss.take_over()
    boss.click(20, 20)
    others = [watch(session.live_url), watch(link(api, session)["url"]), watch(session.live_url, key=workspace.api_key)]
    for viewer in others:
        assert (viewer.state["control"], viewer.state["may_control"]) == ("other", False)
        assert (viewer.control("POST").status_code, viewer.control("DELETE").status_code) == (403, 403)
        viewer.send("text", text="intruder")
        viewer.send("nonsense")
        viewer.next("error")
    boss.send("navigate", to="file:///nothing")
    assert "http" in boss.next("error")["detail"]
    boss.control("DELETE")
    assert session.evaluate("document.querySelector('input').value") == ""
    assert "ticket" not in api.get(f"/v1/sessions/{session.id}/live").text


@pytest.mark.parametrize("reason", ["revoked", "expired", "session_closed"])
def test_every_end_of_a_hand_off_is_announced(client, admin, site, watch, reason):
    admin.post("/v1/webhooks", json={"url": site.page("", "/hook"), "events": ["handoff.ended"]})
    session = client.sessions.create(tier="shared")
    made = link(admin, session, control=True, expires_in_s=3 if reason == "expired" else 60)
    person = watch(made["url"])
    person.take_over()
    if reason == "revoked":
        client.live.revoke(session.id, made["id"])
    elif reason == "session_closed":
        session.close()
    assert person.next("ended")["reason"] == reason
    assert refusal(watch, made["url"]) == (410 if reason == "session_closed" else 403)
    assert json.loads(eventually(lambda: site.hits("/hook"))[0].body)["data"]["end_reason"] == reason
    assert reason == "session_closed" or session.evaluate("1") == 1


def test_a_ticket_is_for_one_session_and_dies_with_its_key(stack, client, admin, watch):
    key = admin.post("/v1/keys", json={"name": "brief"}).json()
    session, other = stack.sdk(key["key"]).sessions.create(tier="shared"), client.sessions.create(tier="shared")
    assert refusal(watch, session.live_url.replace(session.id, other.id)) == 401
    viewer = watch(session.live_url)
    admin.delete(f"/v1/keys/{key['id']}")
    with pytest.raises(ConnectionClosed):
        viewer.next("never")
    assert refusal(watch, session.live_url) == 401


@pytest.mark.slow
def test_holding_control_is_activity_and_watching_is_not(client, workspace, watch):
    session = client.sessions.create(tier="shared", policy={"idle_timeout_s": 2})
    person = watch(session.live_url, key=workspace.admin_key)
    person.take_over()
    throughout(3.5, lambda: session.refresh().status == "running")
    assert person.control("DELETE").is_success
    person.next("ended")
    assert eventually(lambda: session.refresh().end_reason) == "idle_timeout"


def test_input_reaches_a_cross_site_frame(client, workspace, site, watch):
    inner = site.page(FIELD, other=True)
    session = client.sessions.create(site.page(f"<iframe src={inner} style='position:fixed;left:400px;top:200px'>"))
    person = watch(session.live_url, key=workspace.admin_key)
    person.take_over()

    def focused():  # Until the frame has painted, the browser gives its clicks to the parent.
        person.click(450, 230)
        person.send("text", text="code")
        return "code" in str(session.snapshot())

    eventually(focused)


def test_a_pending_approval_waits_out_a_look_and_is_void_after_input(client, admin, workspace, site, watch):
    session = client.sessions.create(site.page("<button>Delete all</button>"), policy={"approvals": "destructive"})
    held = f"/v1/approvals/{session.act([{'type': 'click', 'selector': 'button'}]).approval.id}"
    person = watch(session.live_url, key=workspace.admin_key)
    person.take_over()
    assert admin.post(f"{held}/approve").json()["code"] == "human_in_control"
    assert admin.get(held).json()["status"] == "pending"
    person.click(500, 500)
    eventually(lambda: admin.get(held).json()["status"] == "void")


def test_a_person_answers_a_dialog(client, workspace, site, watch):
    session = client.sessions.create(site.page("<html onclick='document.title = prompt(`Name?`)' style=height:100%>"))
    person = watch(session.live_url, key=workspace.admin_key)
    person.take_over()
    person.click(50, 50)
    person.until(lambda state: state["dialog"] and state["dialog"]["message"] == "Name?")
    person.send("dialog", accept=True, text="Ada")
    person.until(lambda state: not state["dialog"])
    person.control("DELETE")
    assert session.evaluate("document.title") == "Ada"


def test_only_the_named_sites_may_embed_a_link(stack, client, api):
    session = client.sessions.create(tier="shared")

    def ancestors(url):
        return stack.http("").get(url).headers["content-security-policy"].partition("frame-ancestors ")[2]

    assert ancestors(session.live_url) == "*"
    assert ancestors(link(api, session)["url"]) == ancestors(f"{session.live_url}x") == "'none'"
    typed = [" HTTPS://App.Example.com:443/page ", "http://bücher.example:81"]
    assert ancestors(link(api, session, embed_origins=typed)["url"]) == (
        "https://app.example.com http://xn--bcher-kva.example:81"
    )
    for wrong in ("*", "app.example.com", "https://a.example; script-src *"):
        assert api.post(f"/v1/sessions/{session.id}/live", json={"embed_origins": [wrong]}).status_code == 400


def test_control_outlasts_a_restart_and_lapses_when_nobody_returns(tmp_path, monkeypatch):
    with closing(Journal(tmp_path / "journal")) as journal:
        before = control.Controls("ses_1", journal, Events())
        revoked = before.revoke(before.add_link(live.LinkOptions(control=True)).id)
        before.take(live.Viewer(holder="usr_1", by_link=False, may_control=True))
    with closing(Journal(tmp_path / "journal")) as journal:
        after = control.Controls("ses_1", journal, Events())
        after.tick()
        with pytest.raises(CellwrightError, match="human_in_control"):
            after.require_agent()
        with pytest.raises(CellwrightError, match="revoked"):
            after.admit(live.Viewer(holder=revoked.id, by_link=True, may_control=True))
        handoff = after.current
        monkeypatch.setattr(control, "GRACE_S", 0)
        after.tick()
        assert (after.current, handoff.end_reason) == (None, "disconnected")
