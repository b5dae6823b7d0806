"""Finds a Chromium on this machine: the system's own, or else the one that Playwright installed."""

import os
import shutil
from pathlib import Path

import platformdirs

_WITH_WINDOW = ["chromium", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"]
_DEBIANS_PROGRAM = Path("/usr/lib/chromium/chromium")
_PLAYWRIGHTS_SHELL = "chromium_headless_shell-*/*/*headless[-_]shell"
_PLAYWRIGHTS_WITH_WINDOW = ["chromium-*/chrome-linux*/chrome", "chromium-*/chrome-mac*/*.app/Contents/MacOS/*"]


def find_full_browser() -> Path | None:
    """Debian's command is a script that adds flags and Google's API keys, so its program is preferred."""
    return _DEBIANS_PROGRAM if _DEBIANS_PROGRAM.is_file() else find_browser(headful=True)


def find_driver() -> Path | None:
    found = shutil.which("chromedriver")
    return Path(found).resolve() if found and not found.startswith("/snap/") else None


def find_browser(*, headful: bool = False) -> Path | None:
    names = _WITH_WINDOW if headful else ["chromium-headless-shell", *_WITH_WINDOW]
    # A snap cannot read the node's folders.
    system = [Path(path) for path in map(shutil.which, names) if path and not path.startswith("/snap/")]
    cache = Path(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or platformdirs.user_cache_path("ms-playwright"))
    patterns = _PLAYWRIGHTS_WITH_WINDOW if headful else [_PLAYWRIGHTS_SHELL, *_PLAYWRIGHTS_WITH_WINDOW]
    installed = [path for pattern in patterns for path in sorted(cache.glob(pattern), reverse=True)]
    return next(iter([*system, *installed]), None)
