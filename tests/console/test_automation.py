"""Crawls, repairs, schedules and the replay's buttons, as a person uses them."""

from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.console.looking import PHONE, picture, press, serious_faults
from tests.harness.waiting import eventually
from tests.page.helpers import never

pytestmark = pytest.mark.slow


def test_a_crawl_is_started_read_and_cancelled(page, site):
    site.page("<title>Second</title><h1>More words</h1>", "/second")
    site.route(never, "/stuck")
    start = site.page("<title>First</title><a href=/second>A</a><a href=/gone>B</a><a href=/stuck>C</a>")
    page.goto("/console/crawls")
    press(page, "New crawl")
    page.get_by_label("Address").fill(start)
    press(page, "Start")
    page.get_by_role("link", name=start).click()
    expect(page.locator(".facts")).to_contain_text("2 read, 1 failed, 1 queued")
    expect(page.get_by_role("row", name="/gone")).to_contain_text("status 404")
    press(page.get_by_role("row", name="Second"), "View")
    expect(page.get_by_role("dialog")).to_contain_text("# More words")
    press(page, "Done")
    press(page, "Cancel crawl")
    expect(page.get_by_text("cancelled this crawl")).to_be_visible()
    assert serious_faults(page) == []
    page.set_viewport_size(PHONE["viewport"])
    picture(page, "crawl-phone")
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]


def test_a_run_with_a_picked_profile_fails_and_is_repaired(page, client, site):
    client.profiles.import_state("buyer", {"cookies": [{"name": "sid", "value": "mine", "domain": "127.0.0.1"}]})
    url = site.page("<button onclick=\"this.after('Bought')\">Buy now</button>", "/shop")
    click = {"type": "click", "target": {"role": "button", "name": "Order"}, "timeout_ms": 300}
    routine = client.routines.create("Buy", steps=[{"type": "navigate", "url": url}, click])
    page.goto(f"/console/routines/{routine.id}")
    press(page, "Run")
    page.get_by_label("Profile").select_option("buyer")
    page.get_by_label("keep its session open").check()
    press(page, "Start run")
    expect(page.locator(".notice.bad")).to_contain_text("Step 2")
    expect(page.get_by_alt_text("The page")).not_to_have_js_property("naturalWidth", 0)
    assert site.hits("/shop")[0].headers["Cookie"] == "sid=mine"
    client.sessions.get(next(client.runs.list()).session_id).click("button")
    press(page, "Save the repaired steps")
    expect(page.get_by_text("Version 2")).to_be_visible()
    expect(page.get_by_text("Buy now")).to_be_visible()


def test_a_schedule_keeps_its_picked_profile_and_shows_a_skipped_tick(stack, page, client, site):
    client.profiles.import_state("buyer", {"cookies": []})
    routine = client.routines.create("Slow", steps=[{"type": "wait", "ms": 60_000}])
    page.goto(f"/console/routines/{routine.id}")
    press(page, "New schedule")
    page.get_by_label("Profile").select_option("buyer")
    press(page, "Save schedule")
    schedule = eventually(lambda: next(client.schedules.list(), None))
    assert schedule.session.profile.name == "buyer"
    due = datetime(2020, 1, 1, tzinfo=UTC).replace(tzinfo=None).isoformat(" ", "microseconds")
    for outcome in ("last_run_id", "last_skipped_at"):
        stack.sql("UPDATE schedules SET next_run_at = :due WHERE id = :id", due=due, id=schedule.id)
        eventually(lambda: getattr(client.schedules.get(schedule.id), outcome), 30)  # noqa: B023
    page.reload()
    expect(page.get_by_text("Skipped 1 tick")).to_be_visible()
    press(page.get_by_role("row", name="Every day"), "Edit")
    expect(page.get_by_label("Profile")).to_have_value("buyer")
    page.get_by_label("Profile").select_option("")
    press(page, "Save schedule")
    eventually(lambda: client.schedules.get(schedule.id).session.profile is None)
    client.runs.cancel(client.schedules.get(schedule.id).last_run_id)


def test_a_frame_can_be_forked_from_and_a_video_needs_frames(page, chromium, client, api, site, tmp_path):
    session = client.sessions.create()
    (tmp_path / "notes.txt").write_text("Hello")
    session.add_file(tmp_path / "notes.txt")
    browser = chromium.connect_over_cdp(session.cdp_url)
    browser.contexts[0].pages[0].goto(url := site.page("<h1>Driven by Playwright</h1>"))
    eventually(lambda: [frame for frame in api.get(f"{session.path}/frames").json()["data"] if frame["url"] == url])
    browser.close()
    session.close()
    page.goto(f"/console/sessions/{session.id}")
    expect(page.get_by_role("button", name="Make video")).to_be_visible()
    page.get_by_role("radio", name="Files").check()
    expect(page.get_by_text("notes.txt").first).to_be_visible()
    press(page, "Fork from its last state")
    expect(page.get_by_label("Address")).to_have_value(url)

    (empty := client.sessions.create(tier="shared")).close()
    assert api.get(f"{empty.path}/frames").json()["data"] == []
    page.goto(f"/console/sessions/{empty.id}")
    expect(page.get_by_role("link", name="Archive")).to_be_visible()
    expect(page.get_by_role("button", name="Make video")).to_have_count(0)
