import json
import os
import signal
import stat
import subprocess

import psutil
import pytest

from cellwright import Cellwright
from tests.harness.processes import browser_of
from tests.harness.stack import COMMAND
from tests.harness.waiting import eventually


@pytest.mark.slow
def test_ctrl_c_leaves_nothing_running_and_a_restart_keeps_the_data(make_stack, monkeypatch, request):
    stack = make_stack()
    first = stack.info
    saved = stack.folder / "config" / "cellwright" / "client.json"
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600
    monkeypatch.setenv("XDG_CONFIG_HOME", str(stack.folder / "config"))
    client = Cellwright()
    request.addfinalizer(client.close)
    session = client.sessions.create()

    assert set(first["pids"]) == {"api-0", "node", "jobs", "kms", "redis"}
    assert all(os.getpgid(pid) == pid for pid in first["pids"].values())
    assert os.getpgid(browser_of(stack, session.id).pid) not in first["pids"].values()
    assert not any("REDIS" in name or "SECRET" in name for name in psutil.Process(first["pids"]["node"]).environ())
    family = psutil.Process(stack.process.pid).children(recursive=True)

    stack.process.send_signal(signal.SIGINT)
    assert stack.process.wait(30) == 0
    eventually(lambda: not [p for p in family if p.is_running() and p.status() != psutil.STATUS_ZOMBIE], 2)

    stack.start()
    assert stack.api_key == first["api_key"]
    assert session.refresh().end_reason == "shutdown"
    eventually(lambda: stack.http().get(f"/v1/sessions/{session.id}/recording").status_code == 200)


def test_create_workspace(stack):
    made = json.loads(stack.cli("admin", "create-workspace", "Zoë & co", "--data-dir", stack.data, "--json").stdout)
    assert set(made) == {"id", "api_key", "admin_key"}
    assert stack.http(made["api_key"]).get("/v1/sessions").json() == {"data": [], "next_cursor": None}


def test_a_second_up_says_what_is_in_its_way(stack, tmp_path):
    assert "already running" in stack.cli("up", "--data-dir", stack.data).stderr
    assert (
        f"Port {stack.port} cannot be used" in stack.cli("up", "--data-dir", tmp_path, "--port", str(stack.port)).stderr
    )


def test_missing_programs_name_the_one_command(tmp_path):
    env = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    result = subprocess.run([*COMMAND, "up", "--runtime", "process"], env=env, capture_output=True, text=True)
    assert result.stderr == "cellwright: This machine has no Chromium and no Redis. Run `cellwright setup`.\n"


@pytest.mark.parametrize(
    ("part", "variable"), [("api", "DATABASE_URL"), ("node", "NODE_CREDENTIAL"), ("kms", "KMS_TOKEN")]
)
def test_a_part_names_the_variable_that_it_lacks(part, variable):
    result = subprocess.run([*COMMAND, part], env={}, capture_output=True, text=True)
    assert f"CELLWRIGHT_{variable}: Field required" in result.stderr
