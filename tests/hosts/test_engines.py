"""Docker as some people run it: with `userns-remap`, and rootless."""

import subprocess

import docker
import pytest

from cellwright_node.browsers.runtimes.settings import DEFAULT_CELL_IMAGE
from tests.harness.stack import COMMAND
from tests.hosts.engines import client_of, running_engine

pytestmark = [pytest.mark.hosts, pytest.mark.timeout(900)]

AS_NOBODY = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]


def test_cells_work_under_userns_remap(cell_image, make_stack, site):
    with running_engine("--userns-remap=nobody:nogroup") as address:
        assert "name=userns" in client_of(address).info()["SecurityOptions"]
        list(client_of(address).load_image(docker.from_env(version="auto").api.get_image(DEFAULT_CELL_IMAGE)))
        stack = make_stack(runtime="docker", env={"DOCKER_HOST": address})
        with stack.sdk().sessions.create(site.page("<title>Remapped</title>")) as session:
            assert session.evaluate("document.title") == "Remapped"
        stack.stop()


def test_rootless_docker_is_named_and_up_does_not_choose_it(make_stack, tmp_path):
    launcher = [
        *AS_NOBODY,
        "rootlesskit",
        "--copy-up=/run",
        "sh",
        "-c",
        'rm -f /run/docker* /run/containerd; exec "$@"',
    ]
    with running_engine("--rootless", "--storage-driver=vfs", launcher=[*launcher, "sh"]) as address:
        client_of(address).import_image_from_data(bytes(10240), *DEFAULT_CELL_IMAGE.split(":"))
        stack = make_stack(runtime=None, env={"DOCKER_HOST": address})
        assert (stack.info["runtime"], stack.info["sealed"]) == ("process", True)
        assert "This Docker is rootless" in stack.log.read_text()
        stack.stop()
        command = [*COMMAND, "up", "--runtime=docker", f"--data-dir={tmp_path}", f"--port={stack.port}"]
        refused = subprocess.run(command, env=stack.env, capture_output=True, text=True)
        assert (refused.returncode, "This Docker is rootless" in refused.stderr) == (1, True)
