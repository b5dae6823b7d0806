"""The commands that manage a workspace, run in this process to save its start-up."""

import json
import re
import sys

import pytest

from cellwright_cli.embedded.welcome import mcp_snippet

pytestmark = pytest.mark.filterwarnings("ignore:Cyclopts application invoked without tokens")

STEPS = [{"type": "evaluate", "expression": "{{who}} + {{token}}.length", "output": "said"}]


def test_only_a_person_at_a_terminal_is_told_of_admin(run, monkeypatch):
    assert "--admin" not in run("keys", fails=True)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "add --admin" in run("keys", fails=True)


def test_the_admins_key_goes_to_no_other_server(run, site, monkeypatch):
    monkeypatch.setenv("CELLWRIGHT_URL", site.origin)
    assert "Set CELLWRIGHT_API_KEY" in run("keys", "--admin", fails=True)
    assert site.requests == []


def test_keys_and_the_policy(run, stack):
    key = run("keys", "create", "reader", "--scope", "sessions:read", "--admin").strip()
    assert stack.http(key).get("/v1/sessions").is_success
    run("keys", "revoke", re.search(r'(key_\w+) .*"reader"', run("keys", "--admin"))[1], "--admin")
    assert stack.http(key).get("/v1/sessions").status_code == 401

    run("policy", '{"max_pages": 3, "block_domains": ["a.test"]}', "--admin")
    run("policy", '{"block_domains": null, "approvals": "all"}', "--admin")
    assert json.loads(run("policy")) == {"max_pages": 3, "approvals": "all"}
    assert "aprovals: unknown field" in run("policy", '{"aprovals": "all"}', "--admin", fails=True)


def test_driving_and_the_recording(run, site, tmp_path):
    run("open", site.page("<input type=checkbox>"), "--policy", '{"max_pages": 2}')
    assert "running" in run("sessions")
    run("check", "input")
    assert run("evaluate", "document.querySelector('input').checked") == "true\n"
    assert "\ufffd[2J" in run("evaluate", "throw Error('\\x1b[2J')", fails=True)
    run("goto", site.page("<p>Second"))
    run("wait", "second")
    assert "checkbox" in run("back")
    assert "Close it first" in run("recording", "save", fails=True)
    assert json.loads(run("close", "--json"))["policy"]["max_pages"] == 2
    assert "no step 99" in run("recording", "picture", "99", fails=True)
    run("recording", "picture", "2")
    assert (tmp_path / "step-2.jpg").read_bytes().startswith(b"\xff\xd8")


def test_profiles(run, tmp_path):
    assert "no profiles" in run("profiles")
    (tmp_path / "in.json").write_text(json.dumps({"cookies": [{"name": "a", "value": "1", "domain": "a.test"}]}))
    assert "a.test" in run("profiles", "import", "My shop", "in.json")
    run("profiles", "export", "my shop", "out.json", "--admin")
    assert json.loads((tmp_path / "out.json").read_text())["cookies"][0]["value"] == "1"
    run("profiles", "delete", "My shop")
    assert json.loads(run("profiles", "list", "--json")) == {"data": []}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_routine_goes_through_a_file_with_its_secrets_marked(run, tmp_path, encoding):
    (tmp_path / "steps.json").write_text(json.dumps(STEPS), encoding=encoding)
    run("routines", "create", "First", "--file", "steps.json", "--sensitive", "who")
    (tmp_path / "kept.json").write_text(run("routines", "show", "first", "--json"), encoding=encoding)
    copy = json.loads(run("routines", "create", "Copy", "--file", "kept.json", "--json"))
    assert {param["name"]: param["sensitive"] for param in copy["params"]} == {"who": True, "token": True}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[{"type": "wait", "ms": NaN}]', "cannot hold the number NaN"),
        ('[{"type": "wait", "ms": 1e999}]', "cannot hold the number 1e999"),
        ('[{"type": "back"},]', "steps.json is not JSON"),
        ('{"type": "back"}', "has no steps"),
    ],
)
def test_a_bad_routine_file_is_refused_with_its_cause(run, tmp_path, text, said):
    (tmp_path / "steps.json").write_text(text)
    assert said in run("routines", "create", "Bad", "--file", "steps.json", fails=True)


def test_runs_and_schedules(run, tmp_path):
    (tmp_path / "steps.json").write_text(json.dumps(STEPS))
    run("routines", "create", "Greet", "--file", "steps.json")
    assert 'Output said: "a=b6"' in run("routines", "run", "Greet", "who=a=b", typed="s3cret\r\n")
    assert 'succeeded  who="a=b"\n' in run("runs", "--routine", "Greet")
    assert "NAME=VALUE" in run("routines", "run", "Greet", "Ada", fails=True)
    assert "in quotes" in run("schedules", "create", "Greet", "0", "7", fails=True)
    schedule = run("schedules", "create", "Greet", "0 0 29 2 *", "who=Bo", typed="s3cret\n").split()[0]
    assert "paused" in run("schedules", "pause", schedule)
    assert "next" in run("schedules", "resume", schedule)
    run("schedules", "delete", schedule)

    (tmp_path / "steps.json").write_text('[{"type": "evaluate", "expression": "nope"}]')
    run("routines", "update", "Greet", "steps.json")
    started = run("routines", "run", "Greet", "--detach").strip()
    assert "Step 1 failed, script_error" in run("runs", "wait", started, fails=True)
    run("routines", "create", "greet", "--file", "steps.json")
    assert "2 routines are named" in run("routines", "delete", "Greet", fails=True)
    assert "no routine 'Gret'" in run("routines", "run", "Gret", fails=True)


def test_doctor_first_says_that_up_is_not_running(run, monkeypatch):
    monkeypatch.setattr("cellwright_cli.operations.doctor.on_plane", lambda *_: False)
    assert "not running" in run("doctor", "--data-dir", "data", fails=True)


def test_the_mcp_snippet_names_the_folder_that_its_client_would_not_pass_on(monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", "/elsewhere")
    assert json.loads(mcp_snippet("cellwright"))["mcpServers"]["cellwright"]["env"] == {"XDG_CONFIG_HOME": "/elsewhere"}
