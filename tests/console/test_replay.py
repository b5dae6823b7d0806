"""Finding the session that went wrong, and seeing why."""

import io
import json
from contextlib import closing

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.console.looking import PHONE, picture, press, serious_faults, take_over, until_live
from tests.harness.waiting import eventually
from tests.live.viewers import Viewer

CHECKOUT = """<h1>Checkout</h1>
<button onclick="console.error('card declined'); fetch('/charge?order=7')">Pay</button>"""
LOADER = """<body style="height: 100vh"><script>function load(colour) { document.body.style.background = "gray";
return new Promise(done => setTimeout(() => done(document.body.style.background = colour), 80)) }</script>"""
COLOURS = {"red": (1, 0, 0), "lime": (0, 1, 0), "blue": (0, 0, 1), "yellow": (1, 1, 0), "cyan": (0, 1, 1)}


def colour_of(jpeg):
    return tuple(round(part / 255, 1) for part in Image.open(io.BytesIO(jpeg)).getpixel((200, 200)))


def test_a_failed_session_is_found_and_its_replay_explains(page, client, site):
    client.sessions.create(tier="shared").close()
    with client.sessions.create(site.page(CHECKOUT), tier="shared", metadata={"buyer": "Doe, Jane"}) as session:
        session.snapshot()
        session.click("button")
        failure = session.act([{"type": "wait", "text": "Thank you"}], timeout_ms=200).failure
    assert [each.id for each in client.sessions.list(failed=True, start="2020-01-01")] == [session.id]
    assert session.id not in [each.id for each in client.sessions.list(failed=False)]
    assert list(client.sessions.list(end="2020-01-01")) == []

    page.goto("/console/sessions")
    for search in (f"ses_…{session.id[-8:]}", "buyer=Doe, Jane"):
        page.get_by_label("Filter").fill(search)
        page.keyboard.press("Enter")
        expect(page.get_by_role("link", name="ses_")).to_have_text([f"ses_…{session.id[-8:]}"])
    page.get_by_role("radio", name="Failed").check()
    expect(page.get_by_role("row", name="ses_")).to_contain_text("1 failed step")
    picture(page, "sessions")
    page.get_by_role("link", name="ses_").click()
    press(page, "Go to the failure")
    expect(page.locator(".replay .notice")).to_contain_text(failure.message)
    page.get_by_role("radio", name="Console").check()
    expect(page.get_by_role("row", name="card declined")).to_have_attribute("aria-current", "false")
    page.get_by_role("button", name="Click button").click()
    expect(page.get_by_role("row", name="card declined")).to_have_attribute("aria-current", "true")
    picture(page, "replay")
    assert serious_faults(page) == []
    page.get_by_role("radio", name="Snapshot").check()
    expect(page.locator("pre")).to_contain_text('button "Pay"')
    with page.expect_download() as started:
        page.get_by_role("link", name="HAR").click()
    assert started.value.suggested_filename == f"{session.id}.har"
    assert started.value.path().read_bytes() == client.recordings.har(session.id)
    entries = json.loads(started.value.path().read_text())["log"]["entries"]
    assert {entry["request"]["url"]: entry["response"]["status"] for entry in entries}[
        f"{site.origin}/charge?order=7"
    ] == 404

    page.set_viewport_size(PHONE["viewport"])
    press(page, "Go to the failure")
    picture(page, "replay-phone")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def test_back_keeps_the_lists_place_and_the_timeline_all_its_events(page, client):
    session = client.sessions.create(tier="shared")
    info = session.close().model_dump(mode="json")

    def listing(route):
        first = "cursor" not in route.request.url
        rows = [info | {"id": f"ses_{n + 50 * first:032x}"} for n in range(50)]
        route.fulfill(json={"data": rows if first else [*rows, info], "next_cursor": "more" if first else None})

    events = [
        {"id": n, "type": "navigation", "time": info["created_at"], "data": {"url": f"/{n}/"}} for n in range(1, 601)
    ]
    events.append({"id": 601, "type": "closed", "time": info["created_at"], "data": {}})
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    page.route("**/v1/sessions?*", listing)
    page.route("**/events", lambda route: route.fulfill(body=stream, content_type="text/event-stream"))
    page.goto("/console/sessions")
    press(page, "Show more")
    (link := page.get_by_role("link", name=session.id[-8:])).click()
    page.get_by_role("button", name="Show earlier (101 more events)").click()
    expect(page.get_by_label("Events")).to_contain_text("/1/")
    page.go_back()
    expect(link).to_be_in_viewport()


def test_a_watched_playwright_session_keeps_each_result(chromium, client, api, site):
    session = client.sessions.create(url := site.page(LOADER))

    def recorded():
        frames = api.get(f"{session.path}/frames").json()["data"]
        return frames and (colour_of(api.get(frames[-1]["picture_url"]).content), frames[-1]["url"])

    with closing(Viewer(session.live_url)) as watcher, closing(chromium.connect_over_cdp(session.cdp_url)) as browser:
        for name, colour in COLOURS.items():
            browser.contexts[0].pages[0].evaluate(f"void load('{name}')")
            while colour_of(watcher.next("frame")["jpeg"]) != colour:
                pass
            eventually(lambda: recorded() == (colour, url), timeout=3)  # noqa: B023


@pytest.mark.slow
def test_the_view_follows_playwright_and_a_watcher_can_choose(page, chromium, client, api, site):
    session = client.sessions.create(busy := site.page("<title>Busy</title><input>"))
    with closing(chromium.connect_over_cdp(session.cdp_url)) as browser:
        working, waiting = browser.contexts[0].pages[0], browser.contexts[0].new_page()
        waiting.goto(idle := site.page("<title>Idle</title>"))
        page.goto(f"/console/sessions/{session.id}")
        until_live(page)
        working.click("input")
        expect(page.get_by_label("Address")).to_have_value(busy)
        eventually(lambda: api.get(f"{session.path}/frames").json()["data"][-1]["url"] == busy)
        page.locator(".viewer-tabs button").nth(1).click()
        expect(page.get_by_label("Address")).to_have_value(idle)
        expect(page.get_by_text("The page is empty")).to_be_visible()
        waiting.evaluate("document.body.innerHTML = '<h1>Arrived</h1>'")
        expect(page.locator("pre")).to_contain_text("Arrived")
        press(page, "Follow the agent")
        take_over(page)
        expect(page.get_by_text("is not paused")).to_be_visible()
        expect(page.get_by_text("The agent waits")).to_be_hidden()
        press(page, "Hand back")
