"""A person takes over while the agent or a routine is in the middle of something."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from aiohttp import web

from tests.harness.stack import COMMAND
from tests.harness.waiting import eventually, throughout
from tests.live.viewers import Viewer

SIGNAL = "<body style='margin: 0'><button style='height: 50px' onclick=\"%s\">Go</button>"


@pytest.mark.parametrize(
    "wait",
    [{"type": "wait", "text": "Signed in"}, {"type": "hover", "target": {"role": "button", "name": "Signed in"}}],
)
def test_an_action_that_only_waits_is_put_off_and_is_no_failed_step(client, workspace, admin, site, wait):
    session = client.sessions.create(site.page(SIGNAL % "this.textContent = 'Signed in'"), tier="shared")

    def steps():
        return [(step["seq"], step["ok"]) for step in admin.get(f"{session.path}/steps").json()["data"]]

    with closing(Viewer(session.live_url, key=workspace.admin_key)) as person, ThreadPoolExecutor() as pool:
        acting = pool.submit(session.act, [{"type": "hover", "selector": "button"}, wait], timeout_ms=20_000)
        eventually(lambda: len(steps()) == 2)
        person.take_over()
        person.click(10, 10)
        eventually(lambda: "Signed in" in str(session.snapshot()))
        person.control("DELETE")
        assert (acting.result().ok, acting.result().person_acted) == (True, True)
    assert steps() == [(1, True), (2, True), (3, True)]


def test_a_persons_click_does_not_land_in_the_middle_of_the_agents_typing(client, workspace, site):
    slow = "for (const until = Date.now() + 15; Date.now() < until; ); value || fetch('/begun')"
    url = site.page(f'<body style="margin: 0"><input id=other><input id=own onkeydown="{slow}">')
    session = client.sessions.create(url, tier="shared")
    with closing(Viewer(session.live_url, key=workspace.admin_key)) as person, ThreadPoolExecutor() as pool:
        typing = pool.submit(session.type, "x" * 50, "#own")
        eventually(lambda: site.hits("/begun"))
        person.take_over()
        person.click(10, 10)
        person.send("text", text="mine")
        typing.result()
        eventually(lambda: "mine" in str(session.snapshot()))
        person.control("DELETE")
    assert session.evaluate("[own.value, other.value]") == ["x" * 50, "mine"]


@pytest.mark.slow
def test_the_extract_command_stops_at_a_take_over_and_waits_to_begin(stack, workspace, client, admin, site):
    async def page(request):
        number = int(request.path.rpartition("/")[2])
        text = f"<table><tr><th>N<tr><td>{number}</table><a href={number + 1}>Next</a>"
        return web.Response(text=text, content_type="text/html")

    session = client.sessions.create(site.route(page, "/n/*") + "1", tier="shared")
    env = stack.env | {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.api_key}

    def extract(*words):
        command = [*COMMAND, "extract", *words, "--session", session.id]
        return subprocess.Popen(command, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    with extract("table", "--next", "a") as endless:
        eventually(lambda: site.hits("/n/3"))
        admin.post(f"{session.path}/control").raise_for_status()
        rows, said = endless.communicate()
    assert (endless.returncode, rows.split("\n")[:2]) == (1, ['{"N": "1"}', '{"N": "2"}'])
    assert "A person took over" in said
    with extract("th") as later:
        assert "Waiting until they hand it back" in later.stderr.readline()
        admin.delete(f"{session.path}/control")
        assert later.stdout.read() == "N\n"


@pytest.mark.slow
def test_a_run_waits_for_the_hand_back_longer_than_its_step_would(client, admin, site):
    session = client.sessions.create(site.page(SIGNAL % "fetch('/clicked')"), tier="shared")
    click = {"type": "click", "target": {"role": "button", "name": "Go"}, "timeout_ms": 1000}
    routine = client.routines.create("Go", steps=[click])
    admin.post(f"{session.path}/control").raise_for_status()
    run = client.routines.start(routine.id, session_id=session.id)
    eventually(lambda: client.runs.get(run.id).status == "running")
    throughout(2, lambda: client.runs.get(run.id).status == "running" and not site.hits("/clicked"))
    admin.delete(f"{session.path}/control")
    assert client.runs.wait(run.id).status == "succeeded"
    assert (len(site.hits("/clicked")), session.close().failed_steps) == (1, 0)
