"""`cellwright setup`: installs the programs that `cellwright up` runs, and what they need of the host."""

import shutil
import subprocess
import sys

from cellwright.cli.failure import CommandError
from cellwright_cli import apparmor
from cellwright_cli.installers import apt_install, run, run_as_root
from cellwright_node.browsers.runtimes import bubblewrap
from cellwright_node.browsers.runtimes.executable import find_browser
from cellwright_node.browsers.runtimes.settings import RuntimeSettings

_FONTS = ["fontconfig", "fonts-liberation", "fonts-noto-cjk", "fonts-noto-color-emoji"]


def find_redis() -> str | None:
    return shutil.which("redis-server") or shutil.which("valkey-server")


def missing_programs(browsers: RuntimeSettings | None) -> list[str]:
    """`browsers` are the process runtime's settings, or None where Docker runs them."""
    missing = [] if find_redis() else ["Redis"]
    if browsers and not (browsers.browser_path or find_browser(headful=browsers.headful)):
        missing.insert(0, "Chromium")
    if browsers and not browsers.why_unsealed:
        missing += bubblewrap.missing_packages()
    return missing


def setup(*, headful: bool = False) -> None:
    """Install what `up` needs, with apt or Homebrew: a browser, its sandbox, Redis, and AppArmor profiles.

    Parameters
    ----------
    headful
        Install a browser that can show a window.
    """
    missing = missing_programs(RuntimeSettings(headful=headful))
    apt = shutil.which("apt-get") is not None
    if missing and apt:
        run_as_root("apt-get", "update")
    if packages := ["redis-server" if name == "Redis" else name for name in missing if name != "Chromium"]:
        if apt:
            apt_install(*packages)
        elif packages == ["redis-server"] and shutil.which("brew"):
            run("brew", "install", "redis")
        else:
            raise CommandError(f"Install {' and '.join(packages)} with this system's package manager.")
    if "Chromium" in missing:
        # Debian has both. Ubuntu has neither, only a snap.
        if apt and subprocess.run(["apt-cache", "show", "chromium-headless-shell"], capture_output=True).stdout:
            apt_install("chromium" if headful else "chromium-headless-shell", *_FONTS)
        else:
            options = [*(["--with-deps"] if apt else []), *([] if headful else ["--only-shell"])]
            run(sys.executable, "-m", "playwright", "install", *options, "chromium")
    apparmor.install_what_is_needed()
    print("Everything is installed. Next: cellwright up")
