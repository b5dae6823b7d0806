"""Runs each file in examples/ as its reader would."""

import json
import re
import shutil
import sys

import pytest
from aiohttp import web

from tests.clients.running import ROOT, run
from tests.harness.npm import install_sdk

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples"
OTHERS = {"README.md", "tool_loop.py", "shop.py"}


@pytest.fixture(scope="module")
def project(tmp_path_factory, node_modules):
    folder = tmp_path_factory.mktemp("examples")
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    install_sdk(folder)
    for name in ("playwright-core", "puppeteer-core"):
        (folder / "node_modules" / name).symlink_to(node_modules / name)
    return folder


@pytest.fixture
def run_example(project, stack, workspace, client):
    def run_one(name, argument, **env):
        program = sys.executable if name.endswith(".py") else "node"
        env |= {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.api_key}
        printed = run(program, name, argument, home=project, **env)
        assert list(client.sessions.list(status="running")) == []
        return printed

    return run_one


@pytest.mark.parametrize("name", sorted({path.name for path in EXAMPLES.glob("*.*")} - OTHERS))
def test_it_follows_the_link(run_example, start_page, name):
    assert "Arrived" in run_example(name, start_page)


def test_the_tool_loop(run_example, start_page, site):
    """The model is a script: it opens the page, makes a mistake, clicks the link and says what it sees."""

    async def model(_request):
        messages = json.loads(site.requests[-1].body)["messages"]
        seen = [message["content"] for message in messages if message["role"] == "tool"]
        if len(seen) == 3:
            return web.json_response({"choices": [{"message": {"role": "assistant", "content": seen[-1]}}]})
        action = {"type": "navigate", "url": start_page} if not seen else {"type": "click"}
        if len(seen) == 2:
            action["ref"] = re.search(r"ref=(\w+)", seen[0])[1]
        call = {"id": "1", "function": {"name": "act", "arguments": json.dumps({"actions": [action]})}}
        return web.json_response({"choices": [{"message": {"role": "assistant", "tool_calls": [call]}}]})

    site.route(model, "/chat/completions")
    assert 'heading "Arrived"' in run_example("tool_loop.py", "Go on", MODEL_URL=site.origin, MODEL="script")
