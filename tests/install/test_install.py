"""The package as a user gets it: installed outside the checkout, from a wheel or from git."""

import grp
import json
import os
import pwd
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

from tests.harness.ports import free_ports
from tests.harness.services import require

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]
EXAMPLE = """
import sys
from cellwright import Cellwright

with Cellwright().sessions.create(url=sys.argv[1]) as session:
    print(session.snapshot())
    session.click("e2")
    with session.playwright() as page:
        page.screenshot(path="page.png")
        print(page.title())
"""


@pytest.fixture(scope="module", params=["wheel", "git"])
def programs(request):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        source = f"git+{ROOT.as_uri()}"
        if request.param == "wheel":
            subprocess.run([*UV, "build", "--out-dir", folder, ROOT], check=True)
            [source] = folder.glob("*.whl")
        # The system's Python, which any user can run.
        subprocess.run([*UV, "venv", "--python", "/usr/bin/python3", folder / "venv"], check=True)
        install = ["pip", "install", "--compile-bytecode", "--link-mode=copy", "--python", folder / "venv/bin/python"]
        subprocess.run([*UV, *install, "--constraints", ROOT / "requirements.txt", source], check=True, cwd=folder)
        yield folder / "venv" / "bin"


@pytest.fixture(params=["root", "ordinary"])
def as_user(request):
    """Options for `subprocess`, with a new home folder."""
    require(request.param == "ordinary" or os.geteuid() == 0, "root")
    with tempfile.TemporaryDirectory() as home:
        options = {"cwd": home, "env": {"HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin"}, "text": True}
        if request.param == "ordinary" and os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            shutil.chown(home, nobody.pw_uid)
            groups = [group.gr_gid for group in grp.getgrall() if group.gr_name == "docker"]
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": groups}
        yield options


@pytest.mark.parametrize("runtime", ["process", "docker"])
def test_up_and_the_first_example(request, programs, as_user, runtime, site):
    if runtime == "docker":
        request.getfixturevalue("cell_image")
    url = site.page("""<a href="#">First</a> <button onclick="document.title = 'Clicked'">Second</button>""")
    flags = ["--json", "--runtime", runtime, "--port", str(free_ports()), "--allow-egress", "localhost"]
    started = time.monotonic()
    with subprocess.Popen([programs / "cellwright", "up", *flags], stdout=subprocess.PIPE, **as_user) as up:
        try:
            assert json.loads(up.stdout.readline())["runtime"] == runtime
            print(f"ready in {time.monotonic() - started:.1f} s")
            output = subprocess.check_output([programs / "python", "-c", EXAMPLE, url], **as_user)
        finally:
            up.terminate()
    assert up.returncode == 0
    assert 'button "Second" [ref=e2]' in output
    assert output.endswith("Clicked\n")
    assert Path(as_user["cwd"], "page.png").read_bytes().startswith(b"\x89PNG")
