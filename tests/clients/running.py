"""Runs other people's clients, with no environment but what they are given."""

import os
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import httpx

from tests.harness.cluster import start_nginx
from tests.harness.ports import free_ports
from tests.harness.waiting import eventually

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
QUIET = {
    "DO_NOT_TRACK": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_DISABLE_EXTENSIONS": "true",
}
"""No telemetry, update checks or downloads."""


def environment(home, **more):
    return {"PATH": os.environ["PATH"], "HOME": str(home), **QUIET, **more}


def run(*command, home, **env):
    done = subprocess.run(command, cwd=home, env=environment(home, **env), capture_output=True, text=True, timeout=90)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def impatient_proxy(folder, stack, idle_s):
    """Real nginx, which drops a socket after that much silence. Gives a function that sends a URL through it."""
    port = free_ports()

    def is_up():
        try:
            return httpx.get(f"http://127.0.0.1:{port}/healthz", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with closing(start_nginx(folder, port, [stack.port] * 2, idle_s)):
        eventually(is_up)
        yield lambda url: url.replace(f":{stack.port}/", f":{port}/")
