"""`cellwright setup`: installs the programs that `cellwright up` runs, and what they need of the host."""

import shutil
import subprocess
import sys

from cellwright.cli.failure import CommandError
from cellwright_cli import apparmor
from cellwright_cli.installers import apt_install, run, run_as_root
from cellwright_node.browsers.runtimes import bubblewrap
from cellwright_node.browsers.runtimes.executable import find_browser, find_driver, find_full_browser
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
    """Install what `up` needs, with apt or Homebrew: browsers, ChromeDriver, a sandbox, Redis, AppArmor profiles.

    Parameters
    ----------
    headful
        Install a browser that can show a window.
    """
    settings = RuntimeSettings(headful=headful)
    missing = missing_programs(settings)
    lacks_full = not (settings.full_browser_path or find_full_browser())
    lacks_driver = not (settings.chromedriver_path or find_driver())
    apt = shutil.which("apt-get") is not None
    if (missing or lacks_full) and apt:
        run_as_root("apt-get", "update")
    if packages := ["redis-server" if name == "Redis" else name for name in missing if name != "Chromium"]:
        if apt:
            apt_install(*packages)
        elif packages == ["redis-server"] and shutil.which("brew"):
            run("brew", "install", "redis")
        else:
            raise CommandError(f"Install {' and '.join(packages)} with this system's package manager.")
    lacks_browser = lacks_full or "Chromium" in missing
    if (lacks_browser or lacks_driver) and apt and _apt_has_chromium():
        if not (missing or lacks_full):
            run_as_root("apt-get", "update")
        apt_install("chromium-headless-shell", "chromium", "chromium-driver", *_FONTS)
    else:
        if lacks_browser:
            run(sys.executable, "-m", "playwright", "install", *(["--with-deps"] if apt else []), "chromium")
        if lacks_driver:
            print(
                "Selenium needs a `chromedriver` of Chromium's version on the PATH, or Docker cells.", file=sys.stderr
            )
    apparmor.install_what_is_needed()
    print("Everything is installed. Next: cellwright up")


def _apt_has_chromium() -> bool:
    """Debian does. Ubuntu has only a snap."""
    return bool(subprocess.run(["apt-cache", "show", "chromium-headless-shell"], capture_output=True).stdout)
