"""Builds the files of a Debian 13 host that has no network.

Emulation is too slow to download and unpack in, so whatever the install script asks apt, pip and Docker for is put in
place first, at full speed. The script then runs unchanged, and finds it there.
"""

import hashlib
import re
import shutil
import subprocess
import sys

import docker
import platformdirs

from cellwright_node.browsers.runtimes.settings import DEFAULT_CELL_IMAGE
from tests.harness.cluster import ROOT
from tests.hosts.engines import client_of, running_engine

_INSTALL_SCRIPT = ROOT / "infra/terraform/modules/hosts/files/install.sh"
# What a cloud's Debian image has.
_SYSTEM = "linux-image-cloud-amd64 initramfs-tools systemd-sysv udev dbus cloud-init openssh-server sudo iproute2"
# What `cellwright up` and the gate's own stack need.
_FOR_TESTS = "redis-server postgresql chromium-headless-shell chromium chromium-driver bubblewrap socat"
_TEST_LIBRARIES = ["aiosmtpd", "httpx", "hypothesis", "pytest", "pytest-asyncio", "pytest-timeout", "websockets"]
_UNUSED_UNITS = ["postgresql.service", "redis-server.service", "apt-daily.timer", "apt-daily-upgrade.timer"]
_SETTINGS = {
    "etc/apt/sources.list": "",
    "etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
    "etc/hosts": "127.0.0.1 localhost\n",
    "etc/pip.conf": "[global]\nno-index = true\n",
    "etc/systemd/network/wired.network": "[Match]\nName=eth0\n[Network]\nDHCP=ipv4\n",
    "etc/cloud/cloud.cfg.d/99-offline.cfg": (
        "datasource_list: [NoCloud]\nnetwork: {config: disabled}\napt: {preserve_sources_list: true}\n"
        "disable_root: false\nssh_deletekeys: false\nssh_genkeytypes: []\nlocale: false\nresize_rootfs: false\n"
    ),
    "var/lib/cloud/seed/nocloud/meta-data": "instance-id: test\nlocal-hostname: localhost\n",
}


def base_system():
    """The root folder, which is kept from run to run."""
    asked_for = " ".join(re.findall(r"^ *apt install (?!cloudflared)(.+)", _INSTALL_SCRIPT.read_text(), re.MULTILINE))
    packages = f"{_SYSTEM} {asked_for} {_FOR_TESTS}"
    root = platformdirs.user_cache_path("cellwright-hosts") / hashlib.sha256(packages.encode()).hexdigest()[:12]
    if not root.exists():
        shutil.rmtree(root.parent, ignore_errors=True)
        draft = root.with_name("draft")
        draft.mkdir(parents=True)
        options = ["--quiet", "--variant=apt", f"--include={packages}", "--keyring=/usr/share/keyrings"]
        _run("mmdebstrap", *options, "trixie", draft)
        _add_base_image(draft)
        _run("chroot", draft, "systemctl", "enable", "systemd-networkd")
        _run("chroot", draft, "systemctl", "mask", *_UNUSED_UNITS)
        draft.rename(root)
    for name, text in _SETTINGS.items():
        write(root, name, text)
    return root


def add_release(root, archive, sha256):
    """The archive, the libraries that it pins, and what the tests inside need."""
    shutil.copy(archive, root / "opt/release.tar.gz")
    release = f"opt/cellwright/{sha256}"
    shutil.rmtree(root / "opt/cellwright", ignore_errors=True)
    _run("chroot", root, "python3", "-m", "venv", f"/{release}")
    _add_libraries(root, f"{release}/lib/python3.13/site-packages", "--requirements", ROOT / "requirements.txt")
    _add_libraries(root, "opt/test-libraries", "--constraints", ROOT / "requirements-dev.txt", *_TEST_LIBRARIES)
    shutil.rmtree(root / "opt/checkout", ignore_errors=True)
    shutil.copytree(ROOT / "tests", root / "opt/checkout/tests", ignore=shutil.ignore_patterns("node_modules"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, root / "opt/checkout")


def write(root, name, text):
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(text)


def _add_libraries(root, folder, *wanted):
    """Wheels only, since a host has no compiler."""
    options = ["--quiet", "--python-version=3.13", "--only-binary=:all:", "--link-mode=copy"]
    _run(sys.executable, "-m", "uv", "pip", "install", *options, "--target", root / folder, *wanted)
    subprocess.run(["chroot", root, "python3", "-m", "compileall", "-qq", "-j0", f"/{folder}"])


def _add_base_image(root):
    """Stands in for the registry's debian:bookworm-slim, with the cell's packages installed already."""
    forget_sources = ["-c", "rm -f /etc/apt/sources.list /etc/apt/sources.list.d/*"]
    containers = docker.from_env(version="auto").containers
    source = containers.run(DEFAULT_CELL_IMAGE, forget_sources, entrypoint="sh", user="root", detach=True)
    try:
        assert source.wait()["StatusCode"] == 0
        with running_engine(data=root / "var/lib/docker") as address:
            client_of(address).import_image_from_stream(source.export(), "debian", "bookworm-slim")
    finally:
        source.remove(force=True)


def _run(*command):
    subprocess.run(command, check=True)
