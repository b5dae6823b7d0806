"""Runs each file in examples/ as its reader would."""

import shutil
import sys

import pytest

from tests.clients.running import ROOT, run
from tests.frameworks.forms import Form
from tests.frameworks.model import ScriptedModel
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


def test_the_tool_loop(run_example, site):
    form = Form(site)
    model = ScriptedModel(site, form.by_tools())
    printed = run_example("tool_loop.py", "Go on", MODEL_URL=f"{site.origin}/v1", MODEL="script")
    assert model.faults == []
    assert printed == "Sent.\n"
    form.check_sent()
