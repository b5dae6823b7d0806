"""Runs each snippet of docs/guides/integrations.md, and of the skill, as its reader would."""

import os
import re
import sys
from pathlib import Path

import pytest

from cellwright.cli.table import COMMANDS
from tests.clients.running import ROOT, run
from tests.frameworks.forms import Form
from tests.frameworks.model import ScriptedModel
from tests.harness.npm import install_sdk
from tests.harness.services import require
from tests.harness.snippets import snippets

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
PYTHON = ROOT / ".tools/frameworks/bin/python"
SKILL = ROOT / "skills/cellwright/SKILL.md"
WITH_TESTS_OF_THEIR_OWN = ("Stagehand", "Selenium")
PROGRAMS = [
    each
    for each in snippets()
    if each[0] not in ("", "Coding agents") and not each[0].startswith(WITH_TESTS_OF_THEIR_OWN)
]
NO_TRACING = {
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "OTEL_SDK_DISABLED": "true",
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    require(PYTHON.exists() and (HERE / "node_modules").is_dir(), "the frameworks (scripts/install-test-tools)")
    folder = tmp_path_factory.mktemp("frameworks")
    install_sdk(folder)
    for name in ("ai", "@ai-sdk", "openai", "@anthropic-ai"):
        (folder / "node_modules" / name).symlink_to(HERE / "node_modules" / name)
    return folder


@pytest.fixture
def settings(stack, workspace):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.api_key, "PATH": path}


def fill_the_form(project, site, settings, language, code):
    form = Form(site)
    script = form.by_tools
    if re.search(r"computer[=:]", code):
        script = form.by_openai_computer if "OpenAI()" in code else form.by_anthropic_computer
    model = ScriptedModel(site, script())
    program = project / {"python": "agent.py", "js": "agent.mjs"}[language]
    program.write_text(code)
    models = {"OPENAI_BASE_URL": f"{site.origin}/v1", "ANTHROPIC_BASE_URL": site.origin, "MODEL": "script"}
    models |= {"OPENAI_API_KEY": "none", "ANTHROPIC_API_KEY": "none"}
    client = {"PYTHONPATH": os.pathsep.join([str(ROOT / "clients/python"), str(ROOT / "shared")])}
    try:
        runner = PYTHON if language == "python" else "node"
        printed = run(
            runner, program, "Sign me up", form.url, home=project, **settings, **models, **client, **NO_TRACING
        )
    finally:
        assert not model.faults, model.faults[0]
    assert printed.splitlines()[-1] == "Sent."
    form.check_sent()


@pytest.mark.parametrize(("heading", "language", "code"), PROGRAMS, ids=[f"{h} {kind}" for h, kind, _ in PROGRAMS])
def test_it_fills_a_form_of_several_pages(project, site, settings, client, heading, language, code):
    fill_the_form(project, site, settings, language, code)
    left_open = list(client.sessions.list(status="running"))
    assert len(left_open) == ("MultiServerMCPClient" in code)


@pytest.mark.parametrize("language", ["python", "js"])
def test_each_sdk_runs_the_other_vendors_computer_too(project, site, settings, language):
    """The page shows one vendor in each language, and says that the loops are the same."""
    [loop] = [
        code
        for heading, kind, code in PROGRAMS
        if (heading, kind) == ({"js": "OpenAI"}.get(language, "Anthropic"), language)
    ]
    code = loop.replace("client.tools()", "client.tools(computer=client.sessions.create(sys.argv[2]))").replace(
        ".tools()", ".tools({ computer: await new Cellwright().sessions.create({ url: process.argv[3] }) })"
    )
    fill_the_form(project, site, settings, language, code)


def test_the_skill_is_installed_and_its_commands_fill_the_form(tmp_path, site, settings, client):
    [install] = [code for heading, _, code in snippets() if heading == "Coding agents"]
    (tmp_path / "skills").symlink_to(ROOT / "skills")
    run("sh", "-ec", install, home=tmp_path)
    installed = tmp_path / ".claude/skills/cellwright/SKILL.md"
    assert installed.read_text().startswith("---\nname: cellwright\ndescription: ")

    form = Form(site)
    commands = "".join(code for _, _, code in snippets(installed)).replace("https://example.com", form.url)
    assert "# Thank you" in run("sh", "-ec", commands, home=tmp_path, **settings)
    form.check_sent(b"Ada")
    assert "7,Monday" in (tmp_path / "rows.csv").read_text()
    assert list(client.sessions.list(status="running")) == []
    named = set(re.findall(r"`cellwright ([a-z-]+)", SKILL.read_text()))
    assert named - set(COMMANDS) == {"up", "approvals", "credentials"}
