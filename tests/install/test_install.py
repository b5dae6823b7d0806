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

from cellwright import Cellwright
from tests.harness.cdp import RawCdp, read_by_cdp
from tests.harness.ports import free_ports
from tests.harness.readme import readme_example
from tests.harness.services import require

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]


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
    program, check = readme_example(site)
    flags = ["--json", "--runtime", runtime, "--port", str(free_ports()), "--allow-egress", "localhost"]
    started = time.monotonic()
    with subprocess.Popen([programs / "cellwright", "up", *flags], stdout=subprocess.PIPE, **as_user) as up:
        try:
            assert json.loads(up.stdout.readline())["runtime"] == runtime
            print(f"ready in {time.monotonic() - started:.1f} s")
            output = subprocess.check_output([programs / "python", "-c", program], **as_user)
        finally:
            up.terminate()
    assert up.returncode == 0
    check(output, Path(as_user["cwd"], "page.png").read_bytes())


def test_raw_cdp_reads_no_file_and_reaches_no_server_by_default(programs, as_user, site):
    planted = Path(as_user["cwd"], "planted.txt")
    planted.write_text("planted")
    flags = ["--json", "--port", str(free_ports())]
    as_user["env"]["DOCKER_HOST"] = f"unix://{as_user['cwd']}/no-docker"
    with subprocess.Popen([programs / "cellwright", "up", *flags], stdout=subprocess.PIPE, **as_user) as up:
        try:
            info = json.loads(up.stdout.readline())
            with (
                Cellwright(info["url"], info["api_key"]) as client,
                client.sessions.create() as session,
                RawCdp(session.cdp_url) as cdp,
            ):
                assert read_by_cdp(cdp, planted) == ("", "")
                cdp.call("Page.navigate", {"url": site.page("")}, cdp.attach())
        finally:
            up.terminate()
    assert (info["runtime"], site.requests) == ("process", [])
