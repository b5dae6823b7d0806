"""`cellwright setup`: installs the programs that `cellwright up` runs."""

import os
import shlex
import shutil
import subprocess
import sys

from cellwright_cli.failure import CommandError
from cellwright_node.runtimes.locate import find_browser

_FONTS = ["fonts-liberation", "fonts-noto-cjk", "fonts-noto-color-emoji"]


def find_redis() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def missing_programs(*, browser: bool = True, headful: bool = False) -> list[str]:
    has_browser = not browser or os.environ.get("CELLWRIGHT_BROWSER_PATH") or find_browser(headful=headful)
    return [name for name, found in (("Chromium", has_browser), ("Redis", find_redis())) if not found]


def setup(*, headful: bool = False) -> None:
    """Install the browser and the Redis that `up` needs, with apt or Homebrew.

    Parameters
    ----------
    headful
        Install a browser that can show a window.
    """
    missing = missing_programs(headful=headful)
    apt = shutil.which("apt-get") is not None
    if missing and apt:
        _run_as_root("apt-get", "update")
    if "Redis" in missing:
        if apt:
            _apt_install("redis-server")
        elif shutil.which("brew"):
            _run("brew", "install", "redis")
        else:
            raise CommandError("Install redis-server or valkey-server with this system's package manager.")
    if "Chromium" in missing:
        # Debian has both. Ubuntu has neither, only a snap.
        if apt and subprocess.run(["apt-cache", "show", "chromium-headless-shell"], capture_output=True).stdout:
            _apt_install("chromium" if headful else "chromium-headless-shell", *_FONTS)
        else:
            options = [*(["--with-deps"] if apt else []), *([] if headful else ["--only-shell"])]
            _run(sys.executable, "-m", "playwright", "install", *options, "chromium")
    print("Chromium and Redis are installed. Next: cellwright up")


def _apt_install(*packages: str) -> None:
    _run_as_root(
        "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "install", "-y", "--no-install-recommends", *packages
    )


def _run_as_root(*command: str) -> None:
    _run(*(() if os.geteuid() == 0 else ("sudo",)), *command)


def _run(*command: str) -> None:
    print(f"+ {shlex.join(command)}", file=sys.stderr)
    try:
        subprocess.run(command, check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise CommandError(f"{shlex.join(command)} failed: {error}") from None
