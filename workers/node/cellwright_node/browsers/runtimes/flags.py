"""Chromium's command line, the same in both runtimes."""

import json
import re
import sys

from cellwright_node.browsers.runtimes.base import RuntimeUnusableError
from cellwright_wire.extensions import BrowserKind

PROXY_BYPASS = "<-loopback>"
"""Removes Chromium's built-in exception, so that loopback goes through the proxy too."""

PREFERENCES = json.dumps(
    {
        # The whole of Chromium would show a PDF in its viewer, where no snapshot reaches.
        "plugins": {"always_open_pdf_externally": True},
        "credentials_enable_service": False,
        "autofill": {"profile_enabled": False, "credit_card_enabled": False},
        # Each of these would call Google.
        "browser": {"enable_spellchecking": False},
        "spellcheck": {"dictionaries": [], "dictionary": ""},
        "safebrowsing": {"enabled": False},
        "search": {"suggest_enabled": False},
        "alternate_error_pages": {"enabled": False},
        "net": {"network_prediction_options": 2},
    }
)
"""The headless shell reads none."""

_FLAGS = [
    # The headless shell leaves site isolation off.
    "--site-per-process",
    f"--proxy-bypass-list={PROXY_BYPASS}",
    # Nothing may leave by UDP or by DNS, which the proxy would not see.
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    # No calls home, and no prompts.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-breakpad",
    "--disable-sync",
    "--no-first-run",
    "--no-default-browser-check",
    "--no-pings",
    "--password-store=basic",
    "--use-mock-keychain",
    # A tab that an agent drives is never in the background, whatever has the focus.
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-renderer-backgrounding",
    "--disable-ipc-flooding-protection",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--disable-back-forward-cache",
    "--disable-smooth-scrolling",
    "--allow-pre-commit-input",
    "--disable-blink-features=AutomationControlled",
    # The network service has no sandbox of its own on Linux, so this costs no isolation. The GPU process has one.
    "--enable-features=NetworkServiceInProcess2",
    # Only fatal errors: at any other level Chromium logs what pages print.
    "--log-level=3",
    "--force-color-profile=srgb",
    "--mute-audio",
    "--window-size=1280,720",
]
_FEATURES_OFF = [
    "Translate",
    "MediaRouter",
    "OptimizationHints",
    "HttpsUpgrades",
    "PaintHolding",
    "AutofillServerCommunication",
    # It holds back every task after a click until the next frame, so settling would wait for nothing.
    "DeferRendererTasksAfterInput",
    # Most sessions never use a spare renderer, and each costs 12 MB and a process's start.
    "SpareRendererForSitePerProcess",
    # A new frame and compositor for each page of the same site costs about 10 ms of CPU, and isolates nothing.
    "RenderDocument",
]
_HEADLESS = [
    "--headless",
    "--hide-scrollbars",
    # There is no GPU, and probing for one is slow. WebGL still works, in software.
    "--disable-gpu-compositing",
    # Report a mouse, or pages lay themselves out for touch.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
]
# No flag turns these services off, so they are given a port that Chromium refuses to dial.
_NOWHERE = "http://127.0.0.1:1/"
_FULL = [
    "--enable-unsafe-extension-debugging",
    f"--component-updater=url-source={_NOWHERE}",
    f"--gaia-config-contents={json.dumps({'urls': {'list_accounts_url': {'url': _NOWHERE}}})}",
    f"--gcm-checkin-url={_NOWHERE}",
    "--disable-default-apps",
    "--disable-component-extensions-with-background-pages",
    "--disable-domain-reliability",
]
_FULL_FEATURES_OFF = [
    "NetworkTimeServiceQuerying",
    # Parts of a toolbar that nobody sees, which take a renderer of their own.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI", "WebUIReloadButton"),
]


def chromium_flags(
    kind: BrowserKind, *, user_agent: str, proxy_url: str, debugging_port: int, profile: str, headless: bool
) -> list[str]:
    full = kind == "full"
    return [
        *_FLAGS,
        *(_FULL if full else ["--disable-extensions"]),
        *(_HEADLESS if headless else []),
        # Cookies and storage stay in memory. Extensions do not run there.
        *(["--incognito"] if headless and not full else []),
        f"--disable-features={','.join(_FEATURES_OFF + _FULL_FEATURES_OFF * full)}",
        f"--user-agent={user_agent}",
        f"--proxy-server={proxy_url}",
        f"--remote-debugging-port={debugging_port}",
        f"--user-data-dir={profile}",
        "about:blank",
    ]


def user_agent_for(version_line: str) -> str:
    """What the same release of Chrome sends from a desktop, given the output of `--version`."""
    match = re.search(r"(\d+)\.\d+\.\d+\.\d+", version_line)
    if match is None:
        raise RuntimeUnusableError(f"The browser does not report a Chromium version: {version_line[-500:]!r}")
    system = "Macintosh; Intel Mac OS X 10_15_7" if sys.platform == "darwin" else "X11; Linux x86_64"
    return f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{match[1]}.0.0.0 Safari/537.36"
