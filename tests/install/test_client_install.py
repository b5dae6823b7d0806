"""The client by itself, installed outside the checkout on a machine with no Node.js."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.readme import readme_example

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

ROOT = Path(__file__).parents[2]
UV = [sys.executable, "-m", "uv", "--quiet"]
SOURCES = {"path": str(ROOT / "clients/python"), "git": f"git+{ROOT.as_uri()}#subdirectory=clients/python"}


@pytest.mark.parametrize("source", SOURCES)
def test_the_client_installs_alone_and_runs_the_first_example(source, stack, workspace, site, tmp_path, monkeypatch):
    tools, programs = tmp_path / "tools", tmp_path / "venv" / "bin"
    tools.mkdir()
    for name in ("git", "git-upload-pack"):
        (tools / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tools))
    subprocess.run([*UV, "venv", "--python", "/usr/bin/python3", programs.parent], check=True)
    where = ["--python", programs / "python"]
    install = [*UV, "pip", "install", *where, "--constraints", ROOT / "requirements.txt", SOURCES[source]]
    subprocess.run(install, check=True, cwd=tmp_path)
    packages = json.loads(subprocess.check_output([*UV[:-1], "pip", "list", "--format=json", *where]))
    print(len(packages), "packages")
    assert len(packages) <= 20

    env = {"CELLWRIGHT_URL": stack.url, "CELLWRIGHT_API_KEY": workspace.api_key, "HOME": str(tmp_path)}

    def run(program, *arguments):
        return subprocess.run([programs / program, *arguments], env=env, cwd=tmp_path, capture_output=True, text=True)

    program, check = readme_example(site)
    done = run("python", "-c", program)
    assert done.returncode == 0, done.stderr
    check(done.stdout, (tmp_path / "page.png").read_bytes())
    assert 'button "Go"' in run("cellwright", "open", site.page("<button>Go</button>")).stdout
    assert [run("cellwright", *words).returncode for words in (["click", "e1"], ["close"])] == [0, 0]
    assert "whole of Cellwright" in run("cellwright", "up").stderr
    assert "[mcp]" in run("cellwright", "mcp").stderr
