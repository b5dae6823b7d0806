"""Docker engines of the tests' own, beside the machine's. None touches the network."""

import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import docker

from tests.harness.waiting import eventually

# The subordinate ids exist only in the engine's own view of /etc.
_WITH_SUBORDINATE_IDS = 'mount --bind "$0" /etc/subuid && mount --bind "$0" /etc/subgid && exec "$@"'


@contextmanager
def running_engine(*options, launcher=(), data=None):
    """Yields its address."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "ids").write_text("nobody:300000:65536\nnogroup:300000:65536\n")
        address = f"unix://{folder}/docker.sock"
        command = [
            *("unshare", "--mount", "sh", "-c", _WITH_SUBORDINATE_IDS, folder / "ids", *launcher, "dockerd"),
            *(f"--data-root={data or folder / 'data'}", f"--exec-root={folder}/run", f"--pidfile={folder}/pid"),
            *("--bridge=none", "--iptables=false", "--ip-forward=false", "--containerd-namespace=cellwright-tests"),
            *(f"--host={address}", *options),
        ]
        env = {"PATH": "/usr/sbin:/usr/bin", "HOME": name, "XDG_RUNTIME_DIR": name}
        with (folder / "log").open("w") as log, subprocess.Popen(command, env=env, stderr=log) as engine:
            try:
                eventually(lambda: (folder / "docker.sock").exists() or engine.poll() is not None, 60)
                assert engine.poll() is None, (folder / "log").read_text()
                yield address
            finally:
                engine.terminate()


def client_of(address):
    return docker.APIClient(address, version="auto", timeout=1200)
