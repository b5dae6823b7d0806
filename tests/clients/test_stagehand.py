"""Stagehand 4 in a Docker cell, by the snippets in the docs. The model is a script that reads the page's outline."""

import sys
import textwrap

import pytest

from tests.clients.guide import snippet
from tests.clients.running import run

pytestmark = pytest.mark.slow

PYTHON = """
import asyncio, json, re
from stagehand._generated.models import LLMStructuredGenerateResult

async def model(request):
    prompt = request.messages[0].model_dump_json()
    link = re.search(r"\\[(\\d+-\\d+)\\] link", prompt)
    click = link and {"elementId": link[1], "description": "the link", "method": "click", "arguments": []}
    heading = re.search(r"heading: (\\w+)", prompt)
    answer = {
        "Observation": {"elements": [click]},
        "Act": {"action": click, "twoStep": False},
        "Extraction": {"extraction": heading and heading[1]},
        "Metadata": {"progress": "", "completed": True},
    }[request.response_format.name]
    text = {"type": "text", "text": json.dumps(answer)}
    fields = {"role": "assistant", "content": text, "output_format": "json_schema", "structured_content": answer}
    return LLMStructuredGenerateResult.model_validate(fields)

async def main():
%s
asyncio.run(main())
"""
NODE = """
const model = {
  async generate(request) {
    const prompt = JSON.stringify(request.messages);
    const elementId = /\\[(\\d+-\\d+)\\] link/.exec(prompt)?.[1];
    const click = { elementId, description: "the link", method: "click", arguments: [] };
    const structuredContent = {
      Observation: { elements: [click] },
      Act: { action: click, twoStep: false },
      Extraction: { extraction: /heading: (\\w+)/.exec(prompt)?.[1] },
      Metadata: { progress: "", completed: true },
    }[request.responseFormat.name];
    const content = { type: "text", text: JSON.stringify(structuredContent) };
    return { role: "assistant", content, outputFormat: "json_schema", structuredContent };
  },
};
%s
"""


@pytest.mark.parametrize("language", ["python", "js"])
def test_it_observes_acts_and_extracts_and_sends_the_key_nowhere_else(
    docker_stack, site, start_page, node_modules, tmp_path, language
):
    workspace = docker_stack.new_workspace()
    admin = docker_stack.http(workspace.admin_key)
    # The extension reaches its CDP URL although the policy allows no such host.
    admin.patch("/v1/workspace", json={"policy": {"allow_domains": ["localhost"]}}).raise_for_status()
    code = snippet("Stagehand", language, docker_stack, start_page.replace(site.origin, site.other_origin))
    # The test's site stands in for Browserbase's gateway, where a program that left this option out would call.
    option, value = {"python": ("api_url=", "base_url"), "js": ("apiUrl: ", "baseUrl")}[language]
    assert option + value in code
    code = code.replace(option + value, f'{option}"{site.origin}/gateway"')
    if language == "python":
        (program := tmp_path / "program.py").write_text(PYTHON % textwrap.indent(code, "    "))
        command = [sys.executable, program]
    else:
        (tmp_path / "node_modules").symlink_to(node_modules)
        (program := tmp_path / "program.mjs").write_text(NODE % code)
        command = ["node", "--experimental-websocket", program]  # Node 22 has that without the flag.

    selector, heading = run(*command, home=tmp_path, CELLWRIGHT_API_KEY=workspace.admin_key).split()

    assert (selector.endswith("/a[1]"), heading) == (True, "Arrived")
    assert [seen.path for seen in site.requests if "gateway" in seen.path] == []
    assert admin.get("/v1/extensions").json()["data"] == []
    [session] = admin.get("/v1/sessions").json()["data"]
    assert (session["end_reason"], session["browser"]) == ("closed", "full")
