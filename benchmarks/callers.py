"""Each interface as its users call it. A caller has a function for each job that its interface offers."""

import base64
import json
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import httpx2
from anyio.from_thread import start_blocking_portal
from browserbase import Browserbase
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from steel import Steel

from benchmarks.timing import Stopwatch
from tests.harness.npm import install_sdk

Caller = dict[str, Callable[..., Any]]
"""Each function takes a stopwatch, and then the job's arguments."""


def _timed(**jobs: Callable[..., Any]) -> Caller:
    def run(job: Callable[..., Any], timed: Stopwatch, *arguments: Any) -> Any:
        with timed():
            return job(*arguments)

    return {name: partial(run, job) for name, job in jobs.items()}


def rest(held: ExitStack, url: str, key: str) -> Caller:
    http = held.enter_context(httpx2.Client(base_url=f"{url}/v1", headers=_bearer(key), timeout=120))

    def click(session: str, point: tuple[int, int]) -> Any:
        action = {"type": "click", "x": point[0], "y": point[1]}
        return http.post(f"/sessions/{session}/actions", json={"actions": [action]}).json()["snapshot"]

    return _timed(
        cycle=lambda: http.delete(f"/sessions/{http.post('/sessions', json={}).json()['id']}").json()["status"],
        click=click,
        snapshot=lambda session: http.get(f"/sessions/{session}/snapshot").json()["snapshot"],
        screenshot=lambda session: len(http.get(f"/sessions/{session}/screenshot?format=jpeg").content),
        scrape=lambda page: http.post("/scrape", json={"url": page}).json()["markdown"],
        list=lambda: [session["id"] for session in http.get("/sessions?status=running").json()["data"]],
    )


def typescript(held: ExitStack, url: str, key: str) -> Caller:
    """Node times each job itself, so that the pipe to it is left out."""
    project = Path(held.enter_context(tempfile.TemporaryDirectory()))
    install_sdk(project)
    command = ["node", shutil.copy(Path(__file__).with_name("interfaces.mjs"), project)]
    env = os.environ | {"CELLWRIGHT_URL": url, "CELLWRIGHT_API_KEY": key}
    node = held.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env))

    def run(job: str, timed: Stopwatch, *arguments: Any) -> Any:
        assert node.stdin
        assert node.stdout
        node.stdin.write(f"{json.dumps([job, *arguments])}\n".encode())
        node.stdin.flush()
        timed.ms, result = json.loads(node.stdout.readline())
        return result

    return {job: partial(run, job) for job in ("cycle", "click", "snapshot", "screenshot", "scrape", "list")}


def mcp(held: ExitStack, url: str, key: str) -> Caller:
    """The official client, on a thread of its own."""
    portal = held.enter_context(start_blocking_portal())
    http = held.enter_context(portal.wrap_async_context_manager(httpx2.AsyncClient(headers=_bearer(key), timeout=120)))
    connecting = Client(streamable_http_client(f"{url}/mcp", http_client=http))
    client = held.enter_context(portal.wrap_async_context_manager(connecting))

    def call(tool: str, **arguments: Any) -> Any:
        result = portal.call(client.call_tool, tool, arguments)
        assert not result.is_error, result
        return result.content[-1]

    def ids(reply: Any) -> list[str]:
        return re.findall(r"ses_\w+", reply.text)

    def click(session: str, point: tuple[int, int]) -> Any:
        return call("act", session=session, actions=[{"type": "click", "x": point[0], "y": point[1]}], snapshot="view")

    return _timed(
        cycle=lambda: call("close", session=ids(call("open", url="about:blank"))[0]).text,
        click=lambda *arguments: click(*arguments).text,
        snapshot=lambda session: call("snapshot", session=session).text,
        screenshot=lambda session: len(base64.b64decode(call("screenshot", session=session).data)),
        scrape=lambda page: call("scrape", url=page).text,
        list=lambda: ids(call("sessions")),
    )


def browserbase(held: ExitStack, url: str, key: str) -> Caller:
    """Its users do all else over raw CDP."""
    sessions = held.enter_context(Browserbase(api_key=key, base_url=f"{url}/compat/browserbase")).sessions
    return _timed(
        cycle=lambda: sessions.update(sessions.create().id, status="REQUEST_RELEASE").status,
        list=lambda: [session.id for session in sessions.list(status="RUNNING")],
    )


def steel(held: ExitStack, url: str, key: str) -> Caller:
    """A click returns no snapshot, and its screenshots are PNG."""
    client = held.enter_context(Steel(steel_api_key=key, base_url=f"{url}/compat/steel"))
    computer = client.sessions.computer
    return _timed(
        cycle=lambda: client.sessions.release(client.sessions.create().id).success,
        click=lambda session, point: computer(session, action="click_mouse", button="left", coordinates=point),
        screenshot=lambda session: len(base64.b64decode(computer(session, action="take_screenshot").base64_image)),
        scrape=lambda page: client.scrape(url=page, format=["markdown"]).content.markdown,
        list=lambda: [session.id for session in client.sessions.list(status="live")],
    )


def _bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


CALLERS = {
    "REST": rest,
    "TypeScript SDK": typescript,
    "MCP over HTTP": mcp,
    "Browserbase SDK": browserbase,
    "Steel SDK": steel,
}
