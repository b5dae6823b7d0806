"""Installs Cellwright's AppArmor profiles, where the host loads them again at every boot."""

import os
import shutil
import subprocess
from pathlib import Path

from cellwright_cli.installers import run_as_root
from cellwright_node.browsers.runtimes.apparmor import (
    CELL_PROFILE,
    LAUNCHER_PROFILE,
    is_enabled,
    launcher_for,
    through_launcher,
)
from cellwright_node.browsers.runtimes.bubblewrap import UNPRIVILEGED_ID
from cellwright_node.browsers.runtimes.contract import CELL_FILES

_PROFILES = Path("/etc/apparmor.d")


def install_what_is_needed() -> None:
    """Asks for root only if something is missing or out of date."""
    if not is_enabled():
        return
    if shutil.which("docker") and not _is_installed(CELL_PROFILE):
        install_profile(CELL_PROFILE)
    # Before AppArmor 4 it had no say in user namespaces, so a refusal there has another cause.
    if (_PROFILES / "abi" / "4.0").exists() and not _may_make_user_namespaces():
        for group in {os.getegid(), int(os.environ.get("SUDO_GID", os.getegid()))}:
            mode = ["--owner=0", f"--group={group}", "--mode=0750"]
            run_as_root("install", "-D", *mode, str(CELL_FILES / "launcher.sh"), str(launcher_for(group)))
        install_profile(LAUNCHER_PROFILE)


def install_profile(name: str) -> None:
    run_as_root("install", "-D", "--mode=0644", str(_shipped(name)), str(_PROFILES / name))
    run_as_root("/sbin/apparmor_parser", "--replace", "--skip-cache", str(_PROFILES / name))


def _shipped(name: str) -> Path:
    return CELL_FILES / f"{name}.apparmor"


def _is_installed(name: str) -> bool:
    return (_PROFILES / name).exists() and (_PROFILES / name).read_bytes() == _shipped(name).read_bytes()


def _may_make_user_namespaces() -> bool:
    """As a browser would, which is never root. Ubuntu lets one be made, but takes away every right in it."""
    not_root = ["setpriv", f"--reuid={UNPRIVILEGED_ID}"] if os.geteuid() == 0 else []
    command = through_launcher([*not_root, "unshare", "--map-root-user", "--net", "true"])
    return subprocess.run(command, capture_output=True).returncode == 0
