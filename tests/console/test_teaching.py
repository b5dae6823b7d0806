"""A person shows a task in the console's live view, and it then runs by itself."""

import base64
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.harness.apps import PASSWORD, USER
from tests.harness.waiting import eventually

REPORTS = {"north.txt": "Sold 12", "south.txt": "Sold 340", "east.txt": "Nothing sold", "west.txt": "Sold 7"}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.mark.slow
def test_a_task_taught_in_gitea_runs_on_a_schedule_from_the_vault(stack, page, new_page, admin, client, gitea):
    gitea.api("POST", "/user/repos", {"name": "sales", "private": True, "auto_init": True, "default_branch": "main"})
    files = [
        {"operation": "create", "path": name, "content": base64.b64encode(text.encode()).decode()}
        for name, text in REPORTS.items()
    ]
    gitea.api("POST", f"/repos/{USER}/sales/contents", {"files": files})
    login = {"name": "gitea", "origins": [gitea.url], "fields": {"username": USER, "password": PASSWORD}}
    admin.post("/v1/credentials", json=login).raise_for_status()
    start = f"{gitea.url}/user/login?redirect_to=/{USER}/sales"
    session = client.sessions.create(start)
    # A second copy of the app stands in for the person's eyes: it says where things are on the screen.
    eyes = new_page(viewport={"width": 1280, "height": 720})
    eyes.goto(start)

    def steps():
        return admin.get(f"/v1/sessions/{session.id}/steps").json()["data"]

    def click(selector, *, until=None):
        eyes.locator(selector).first.wait_for()
        eyes.wait_for_load_state()
        box, screen = eyes.locator(selector).first.bounding_box(), page.locator("canvas")
        scale = screen.bounding_box()["width"] / 1280
        at = {"x": (box["x"] + min(box["width"] / 2, 20)) * scale, "y": (box["y"] + box["height"] / 2) * scale}
        screen.click(position=at, force=True)
        eventually(lambda: not until or until(steps()[-1]), 30)

    page.goto(f"/console/sessions/{session.id}")
    press(page, "Record")
    expect(page.get_by_text("You are in control")).to_be_visible()
    expect(page.get_by_text("Recording", exact=True)).to_be_visible()
    for selector, text in (("#user_name", USER), ("#password", PASSWORD)):
        click(selector)
        page.keyboard.type(text)
        eyes.fill(selector, text)
    page.keyboard.press("Enter")
    eyes.keyboard.press("Enter")
    eventually(lambda: steps()[-1]["url"].endswith("/sales"), 30)
    click("a[title='north.txt']", until=lambda step: step["url"].endswith("north.txt"))
    eyes.click("a[title='north.txt']")
    press(page, "Read a value")
    expect(page.get_by_text("Click the value to return")).to_be_visible()
    click(".lines-code code", until=lambda step: step["action"]["type"] == "extract")
    click(".file-actions a[download]", until=lambda step: step["action"]["type"] == "click")

    press(page, "Stop and save")
    page.get_by_label("Name", exact=True).fill("Sales")
    expect(page.get_by_label("Sign in with")).to_have_value("gitea")
    page.get_by_label("Parameter for “north.txt”").fill("report")
    page.get_by_label("Repeat for each").fill("report")
    press(page, "Save routine")
    press(page, "New schedule")
    page.get_by_label("report", exact=True).fill("south.txt\neast.txt\nwest.txt")
    press(page, "Save schedule")
    expect(page.get_by_text("Every day at 09:00")).to_be_visible()
    routine, (schedule,) = client.routines.get("Sales"), client.schedules.list()
    assert routine.warnings == []
    assert PASSWORD not in f"{routine.model_dump_json()} {admin.get(f'/v1/sessions/{session.id}/events').text}"

    due = datetime(2020, 1, 1, tzinfo=UTC).replace(tzinfo=None).isoformat(" ", "microseconds")
    stack.sql("UPDATE schedules SET next_run_at = :due WHERE id = :id", due=due, id=schedule.id)
    run = client.runs.wait(eventually(lambda: client.schedules.get(schedule.id).last_run_id), timeout_s=90)
    assert run.error is None, run.error
    ran = client.sessions.get(run.session_id)
    assert ("vault" in ran.info.restrictions, "scripts" in ran.info.restrictions) == (True, False)
    assert [item.value for item in run.items] == ["south.txt", "east.txt", "west.txt"]
    for item in run.items:
        assert item.outputs == {"result": REPORTS[item.value]}
        address = f"/v1/sessions/{run.session_id}/files/{item.downloads[0]}"
        assert eventually(lambda: (reply := admin.get(address)).is_success and reply.text) == REPORTS[item.value]  # noqa: B023


def test_steps_are_edited_as_a_list(page, client, site):
    steps = [{"type": "navigate", "url": site.page("<h1>Hello</h1>")}, {"type": "reload"}]
    routine = client.routines.create("Look", steps=steps)
    page.goto(f"/console/routines/{routine.id}")
    press(page, "Edit step 1")
    page.get_by_label("Another check").select_option("heading")
    page.get_by_label("Its pattern").fill("Goodbye")
    press(page, "Save step")
    expect(page.get_by_text("Checks that the heading “Goodbye” is shown")).to_be_visible()
    press(page, "Remove step 2")
    expect(page.get_by_role("button", name="Restore")).to_have_count(2)
    (step,) = client.routines.get(routine.id).steps
    assert step.checks[0].text == "Goodbye"
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("Its runs")
