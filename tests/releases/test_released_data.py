"""What an earlier release stored opens whole. Each release adds its data folder here, and none is ever changed.

`0.1.0.tar.gz` is the data folder of `cellwright up` at commit 89cddc0, whose host went down with one session running.
Its keys and its password were made for this test, and protect nothing.
"""

import json
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from tests.extensions.packing import marker
from tests.harness.cluster import ROOT
from tests.harness.stack import Stack
from tests.harness.waiting import eventually

# The folder only gets older, and must not be tidied away as it is opened.
KEEP_EVERYTHING = {
    "CELLWRIGHT_PLANS": json.dumps([{"id": "default", "retention_days": 36_500}]),
    "CELLWRIGHT_SESSION_HISTORY_DAYS": "36500",
}
SHOP = """<input id=user aria-label=User><input id=pass type=password aria-label=Password>
<button onclick="fetch('/signed-in', {method: 'POST', body: user.value + ':' + pass.value})">Sign in</button>"""


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(Path(__file__).with_name("0.1.0.tar.gz")) as archive:
        archive.extractall(folder, filter="data")
    keys = json.loads((folder / "data" / "secrets.json").read_text())
    with closing(Stack(folder, env=KEEP_EVERYTHING)) as stack:
        assert (stack.api_key, stack.admin_key) == (keys["api_key"], keys["admin_key"])
        yield stack


def session_of(stack, kind):
    [session] = stack.sdk().sessions.list(metadata={"kind": kind})
    return session


def test_the_credential_fills(opened, site):
    opened.sdk(opened.admin_key).credentials.update("shop", origins=[site.origin])
    with opened.sdk().sessions.create(site.page(SHOP)) as session:
        session.fill_credential("#user", "shop", "username")
        session.fill_credential("#pass", "shop", "password")
        session.click("button")
    assert [seen.body for seen in site.hits("/signed-in")] == [b"ada:correct horse 42"]


def test_the_admins_key_has_gained_the_scope_for_extensions_and_the_agents_has_not(opened):
    replies = [opened.http(key).post("/v1/extensions", content=marker()) for key in (opened.admin_key, opened.api_key)]
    assert [reply.status_code for reply in replies] == [201, 403]


def test_the_profile_signs_in(opened, site):
    opened.sdk().sessions.create(site.page("", "/home"), profile={"name": "ada", "save": False}).close()
    assert site.hits("/home")[0].headers["Cookie"] == "login=ada"
    [origin] = opened.sdk(opened.admin_key).profiles.export_state("ada")["origins"]
    assert origin["localStorage"] == [{"name": "cart", "value": "2 mugs"}]


def test_the_recording_replays_and_forks(opened, site, tmp_path):
    session, recordings = session_of(opened, "closed"), opened.sdk().recordings
    steps = list(recordings.steps(session.id))
    assert [step.action["type"] for step in steps] == ["navigate", "fill", "click", "click"]
    assert recordings.picture(steps[-1]).startswith(b"\xff\xd8")
    assert session.download(session.files()[0], tmp_path).read_text() == "paid"
    with session.fork(steps[-1].seq, url=site.page("")) as fork:
        assert fork.evaluate("document.cookie") == "login=ada"


def test_the_routine_runs(opened, site):
    client = opened.sdk()
    routine = client.routines.get("Sign in")
    routine.steps[0].action["url"] = site.page(SHOP)
    client.routines.update(routine.id, steps=routine.steps)
    assert client.routines.run(routine.id, {"user": "grace"}).status == "succeeded"
    assert [seen.body for seen in site.hits("/signed-in")] == [b"grace:"]


def test_the_running_sessions_journal_gives_up_its_steps_files_and_restrictions(opened, tmp_path):
    session, recordings = session_of(opened, "live"), opened.sdk().recordings
    eventually(lambda: recordings.status(session.id).status == "stored")
    info = session.refresh()
    assert (info.end_reason, "vault" in info.restrictions) == ("node_lost", True)
    kinds = [step.action["type"] for step in recordings.steps(session.id)]
    assert kinds == ["navigate", "fill_credential", "click", "click", "set_viewport", "new_tab", "navigate"]
    assert session.download(session.files()[0], tmp_path).read_text() == "paid"


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_a_browser_that_the_first_release_started_is_adopted(tmp_path, site):
    uv = [sys.executable, "-m", "uv", "--quiet"]
    pins = tmp_path / "pins.txt"
    pins.write_bytes(subprocess.check_output(["git", "show", "89cddc0:requirements.txt"], cwd=ROOT))
    commit = subprocess.check_output(["git", "rev-parse", "89cddc0"], cwd=ROOT, text=True).strip()
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    install = ["pip", "install", "--python", tmp_path / "venv/bin/python", "--constraints", pins]
    subprocess.run([*uv, *install, f"git+{ROOT.as_uri()}@{commit}"], check=True, cwd=tmp_path)

    old = Stack(tmp_path, command=[tmp_path / "venv/bin/cellwright"])
    secret = {"password": "correct horse 42"}
    old.sdk(old.admin_key).credentials.create("shop", origins=[site.origin], fields=secret)
    url = site.page(f"""{SHOP}<a download=bill.txt href="data:,paid">Bill</a>""")
    before = old.sdk().sessions.create(url)
    before.fill_credential("#pass", "shop", "password")
    before.click("a")
    before.new_tab(url)
    children = [psutil.Process(pid) for pid in old.info["pids"].values()]
    children += psutil.Process(old.pid("api-0")).children()
    for process in (old.process, *children):
        process.kill()
    psutil.wait_procs(children, 20)

    with closing(old), closing(Stack(tmp_path)) as new:
        session = new.sdk().sessions.attach(before.id)
        assert [tab.id for tab in session.switch_tab("t1").tabs] == ["t1", "t2"]
        assert session.click("button").results[0].seq == 6
        assert [seen.body for seen in site.hits("/signed-in")] == [b":correct horse 42"]
        assert session.download(session.files()[0], tmp_path).read_text() == "paid"
        assert session.act([{"type": "evaluate", "expression": "pass.value"}]).failure.code == "scripts_conflict"
