"""Chromium's command line, the same in both runtimes."""

import re
import sys

from cellwright_node.browsers.runtimes.base import RuntimeUnusableError

PROXY_BYPASS = "<-loopback>"
"""Removes Chromium's built-in exception, so that loopback goes through the proxy too."""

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
    "--disable-extensions",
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
    # Cookies and storage stay in memory.
    "--incognito",
    # Report a mouse, or pages lay themselves out for touch.
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
]


def chromium_flags(*, user_agent: str, proxy_url: str, debugging_port: int, profile: str, headless: bool) -> list[str]:
    return [
        *_FLAGS,
        *(_HEADLESS if headless else []),
        f"--disable-features={','.join(_FEATURES_OFF)}",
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
