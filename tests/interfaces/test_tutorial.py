"""Follows docs/start/tutorial.md, on a new installation. What it shows below a command must be in its output."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.harness.npm import install_sdk
from tests.harness.stack import COMMAND

ROOT = Path(__file__).parents[2]


@pytest.fixture
def shop():
    with subprocess.Popen(
        [sys.executable, ROOT / "examples/shop.py", "0"], stdout=subprocess.PIPE, text=True
    ) as server:
        yield server
        server.terminate()


@pytest.mark.slow
def test_the_tutorial(make_stack, shop, tmp_path):
    stack = make_stack()
    address = shop.stdout.readline().strip().rpartition("/")[2]
    text = (ROOT / "docs/start/tutorial.md").read_text().replace("localhost:3000", address)
    place = {"cwd": tmp_path, "env": stack.env | {"XDG_STATE_HOME": str(tmp_path)}, "text": True}
    approval = None

    def blocks(language):
        return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)

    for entry in f"\n{''.join(blocks('console'))}".split("\n$ cellwright ")[1:]:
        command, *shown = entry.splitlines()
        typed = "".join(f"{line.partition(': ')[2]}\n" for line in shown) if "credentials add" in command else ""
        arguments = [approval if word == "apr_..." else word for word in shlex.split(command)]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with subprocess.Popen([*COMMAND, *arguments], **pipes, **place) as process:
            process.stdin.write(typed)
            process.stdin.close()
            printed = ""
            for line in process.stdout:
                printed += line
                approval = next(iter(re.findall(r"apr_\w+", line)), approval)
                if "waits for a person" in line:
                    stack.sdk(stack.admin_key).approvals.approve(approval)
        assert process.returncode == ("#buy" in command), printed
        for line in [] if typed else shown:
            assert line in re.sub(r"_[0-9a-f]{32}", "_...", printed), printed
    assert b"ftyp" in (tmp_path / "shop.mp4").read_bytes()[:16]

    place["env"]["ADMIN_KEY"] = stack.cli("admin", "key", "--data-dir", stack.data).stdout
    install_sdk(tmp_path)
    assert "Order 3: mug" in subprocess.check_output([sys.executable, "-c", *blocks("python")], **place)
    assert "Order 4: cup" in subprocess.check_output(["node", "--input-type=module", "-e", *blocks("js")], **place)

    schedules = json.loads(subprocess.check_output([*COMMAND, "schedules", "--json"], **place))["data"]
    assert sorted(schedule["params"]["item"] for schedule in schedules) == ["saucer", "spoon", "tea"]
    shop.terminate()
    assert re.findall("'(.*)'", shop.stdout.read()) == ["teapot", "kettle", "mug", "cup"]
