"""Installs and runs the peers, each with its fastest honest settings and the same Chromium as ours."""

import itertools
import json
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import httpx
import platformdirs

from cellwright_node.browsers.runtimes.executable import find_browser
from tests.harness.ports import free_ports
from tests.harness.waiting import eventually

PACKAGES = ["@browserless.io/browserless@2.42", "@playwright/mcp@0.0.88", "agent-browser@0.41"]
HOME = platformdirs.user_cache_path("cellwright-benchmarks")


@cache
def modules() -> Path:
    if not (HOME / "node_modules").exists():
        HOME.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", HOME, *PACKAGES], check=True)
    return HOME / "node_modules"


@cache
def node() -> str:
    """Browserless needs Node 24."""
    if int(subprocess.check_output(["node", "-p", "parseInt(process.versions.node)"])) >= 24:
        return "node"
    if not (HOME / "node").exists():
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", HOME / "node", "-c", "conda-forge", "nodejs=24"], check=True
        )
    return str(HOME / "node" / "bin" / "node")


@contextmanager
def _running(command: list[Any], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, start_new_session=True, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def browserless() -> Iterator[tuple[str, int]]:
    """Yields its CDP URL and its pid. It launches a browser for each connection."""
    package = modules() / "@browserless.io" / "browserless"
    for other in ("chrome", "edge", "firefox", "webkit"):  # It will not start with routes to browsers that it lacks.
        shutil.rmtree(package / "build" / "routes" / other, ignore_errors=True)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        port = free_ports()
        settings = {"HOST": "127.0.0.1", "PORT": str(port), "CONCURRENT": "100", "TIMEOUT": "600000", "DEBUG": "-*"}
        env = os.environ | settings | {"PLAYWRIGHT_BROWSERS_PATH": folder, "TMPDIR": folder}
        where = [node(), "-p", "require('playwright-core').chromium.executablePath()"]
        expected = Path(subprocess.check_output(where, cwd=package, env=env, text=True).strip())
        expected.parent.mkdir(parents=True)
        expected.symlink_to(str(find_browser()))

        def answers() -> bool:
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{port}/pressure").is_success
            return False

        with _running(
            [node(), package / "build" / "index.js"], cwd=HOME, env=env, stdout=subprocess.DEVNULL
        ) as process:
            eventually(answers, 20)
            yield f"ws://127.0.0.1:{port}", process.pid


class StdioMcp:
    """The thinnest MCP client there can be, so that it adds the same next to nothing to every server."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self._requests, self._replies, self._ids = requests, replies, itertools.count()
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.request("initialize", hello)
        self._send({"method": "notifications/initialized"})

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self._send({"id": (request_id := next(self._ids)), "method": method, "params": params})
        while (reply := json.loads(self._replies.readline())).get("id") != request_id or "method" in reply:
            pass
        return reply["result"]

    def call(self, tool: str, **arguments: Any) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        assert not result.get("isError"), result
        return str(result["content"][0]["text"])

    def _send(self, message: dict[str, Any]) -> None:
        self._requests.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self._requests.flush()


@contextmanager
def stdio_mcp(command: list[Any], env: dict[str, str] | None = None) -> Iterator[StdioMcp]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with tempfile.TemporaryDirectory() as folder, _running(command, cwd=folder, env=env, **pipes) as process:
        assert process.stdin
        assert process.stdout
        yield StdioMcp(process.stdin, process.stdout)


@contextmanager
def playwright_mcp() -> Iterator[StdioMcp]:
    flags = ["--headless", "--isolated", "--no-sandbox", "--executable-path", find_browser(), "--timeout-settle", "0"]
    with stdio_mcp([node(), modules() / "@playwright" / "mcp" / "cli.js", *flags]) as client:
        yield client


class AgentBrowser:
    def __init__(self) -> None:
        self._program = modules() / "agent-browser" / "bin" / "agent-browser-linux-x64"
        self._program.chmod(0o755)
        self._env = os.environ | {
            "AGENT_BROWSER_EXECUTABLE_PATH": str(find_browser()),
            "AGENT_BROWSER_SESSION": "bench",
        }

    def __call__(self, *arguments: str) -> str:
        return subprocess.check_output([self._program, *arguments], env=self._env, text=True)

    def close(self) -> None:
        self("close")
