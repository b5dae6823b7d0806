"""What lets a browsing command start fast, and what keeps its shortcuts true to the models and libraries."""

import subprocess
import sys

import platformdirs
import pytest

from cellwright import folders
from cellwright.cli.table import COMMANDS
from cellwright_wire.actions import ACTION_MODELS

HEAVY = {"pydantic", "httpx2", "typing", "pathlib", "asyncio", "cellwright_cli", "platformdirs"}


def test_a_click_imports_nothing_heavy(stack, workspace, client, site):
    env = {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.api_key}
    program = """
import atexit, sys
before = set(sys.modules)
atexit.register(lambda: print(*set(sys.modules) - before, file=sys.stderr))
from cellwright.cli.main import main
main()
"""
    with client.sessions.create(site.page("<button onclick=this.append('ne')>Go</button>")) as session:
        command = [sys.executable, "-c", program, "click", "button", "--session", session.id]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=True)
    assert 'button "Gone"' in done.stdout
    assert HEAVY & set(done.stderr.split()) == set()


@pytest.mark.parametrize("name", [name for name, command in COMMANDS.items() if "type" in command.given])
def test_an_action_command_takes_only_fields_of_its_model(name):
    command = COMMANDS[name]
    words = ["1" for argument in command.arguments if argument.goes_by_position]
    taken = command.parse(name, words).keys() - {"where", "enter", "session", "json"}
    assert taken <= ACTION_MODELS[command.given["type"]].model_fields.keys()


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["e1", "-5"], "-5"),
        (["e1", "--x"], "--x"),
        (["--where", "e1", "--text", "-a"], "-a"),
        (["--text=a=b", "e1"], "a=b"),
        (["e1", "--", "--json"], "--json"),
    ],
)
def test_text_may_look_like_an_option_or_be_given_by_name(words, text):
    parsed = COMMANDS["fill"].parse("fill", words)
    assert (parsed["where"], parsed["text"], parsed["json"]) == ("e1", text, False)


@pytest.mark.parametrize("value", ["", " ", "/somewhere"])
def test_the_folders_are_those_of_platformdirs(monkeypatch, value):
    monkeypatch.setenv("XDG_CONFIG_HOME", value)
    monkeypatch.setenv("XDG_STATE_HOME", value)
    assert folders.config_folder() == platformdirs.user_config_dir("cellwright")
    assert folders.state_folder() == platformdirs.user_state_dir("cellwright")
