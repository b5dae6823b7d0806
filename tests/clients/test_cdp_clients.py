"""Each client goes through nginx and a replica into a Docker cell, and idles for longer than nginx allows."""

import asyncio
import platform
import subprocess
import sys
import time
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters
from playwright.sync_api import sync_playwright

from tests.clients.running import HERE, environment, impatient_proxy, run
from tests.harness.stack import Stack
from tests.harness.waiting import eventually

pytestmark = pytest.mark.slow

BROWSER_USE = "browser-use==0.13.14"
IDLE_S = 3


@pytest.fixture(scope="module")
def cells(tmp_path_factory, cell_image):
    with (
        closing(
            Stack(tmp_path_factory.mktemp("cells"), runtime="docker", env={"CELLWRIGHT_KEEPALIVE_S": "0.3"})
        ) as own,
        impatient_proxy(tmp_path_factory.mktemp("nginx"), own, IDLE_S - 1) as proxied,
    ):
        yield own.sdk(), proxied


@pytest.fixture
def endpoint(cells):
    sdk, proxied = cells
    with sdk.sessions.create() as session:
        yield proxied(session.cdp_url)


def test_playwright_in_python(endpoint, start_page):
    with sync_playwright() as playwright:
        page = playwright.chromium.connect_over_cdp(endpoint).contexts[0].pages[0]
        page.goto(start_page)
        time.sleep(IDLE_S)
        with page.expect_navigation():
            page.click("a")
        assert page.title() == "Arrived"


@pytest.mark.parametrize("name", ["playwright", "puppeteer"])
def test_in_node(node_modules, endpoint, start_page, tmp_path, name):
    assert run("node", HERE / "drive.mjs", name, endpoint, start_page, str(IDLE_S), home=tmp_path) == "Arrived\n"


async def test_playwright_mcp(node_modules, endpoint, start_page, site, tmp_path):
    arguments = [str(node_modules / "@playwright/mcp/cli.js"), "--cdp-endpoint", endpoint]
    server = StdioServerParameters(command="node", args=arguments, env=environment(tmp_path), cwd=tmp_path)
    async with Client(server, mode="legacy") as client:
        await client.call_tool("browser_navigate", {"url": start_page})
        await asyncio.sleep(IDLE_S)
        clicked = await client.call_tool("browser_click", {"target": "a"})
    assert "Arrived" in clicked.content[0].text
    assert site.hits("/arrived")


def test_agent_browser(node_modules, endpoint, start_page, tmp_path):
    machine = "x64" if platform.machine() == "x86_64" else "arm64"
    program = node_modules / f"agent-browser/bin/agent-browser-{sys.platform}-{machine}"
    program.chmod(0o755)

    def tell(*words):
        settings = {"AGENT_BROWSER_SOCKET_DIR": str(tmp_path), "AGENT_BROWSER_IDLE_TIMEOUT_MS": "20000"}
        return run(program, "--cdp", endpoint, *words, home=tmp_path, **settings)

    try:
        tell("open", start_page)
        assert 'link "Onward"' in tell("snapshot")
        time.sleep(IDLE_S)
        tell("click", "a")
        eventually(lambda: tell("get", "title").strip() == "Arrived")
    finally:
        tell("close")


@pytest.mark.timeout(240)
def test_browser_use(endpoint, start_page, site, tmp_path):
    """Its pins clash with ours, so it gets an environment of its own."""
    python, uv = tmp_path / "venv/bin/python", [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, BROWSER_USE], check=True)
    arguments = (HERE / "drive_browser_use.py", endpoint, start_page, str(IDLE_S))
    run(python, *arguments, home=tmp_path, BROWSER_USE_CLOUD_API_URL=site.origin)
    eventually(lambda: site.hits("/arrived"))
