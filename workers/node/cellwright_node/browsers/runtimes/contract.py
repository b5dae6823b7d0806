"""What a sealed browser is given, the same in a Docker cell and in a bubblewrap sandbox.

It has no network and none of the host's data. It runs `cell/entrypoint.sh`, and sees two folders of the node's: one of
Unix sockets (one for CDP, and one for each context's egress proxy), and one through which files pass.
"""

import asyncio
import itertools
import os
import socket
import stat
from collections.abc import Awaitable, Callable
from pathlib import Path, PurePosixPath

from cellwright_node.browsers.runtimes.base import (
    MAX_POOLED_CONTEXTS,
    Folders,
    Instance,
    ProxyListener,
    RuntimeUnusableError,
)
from cellwright_node.browsers.runtimes.flags import chromium_flags

CELL_FILES = Path(__file__).parents[2] / "cell"
SOCKETS_INSIDE = PurePosixPath("/run/cell")
EXCHANGE_INSIDE = PurePosixPath("/exchange")
CDP_SOCKET = "cdp.sock"

_FIRST_PROXY_PORT = 3128
_DEBUGGING_PORT = 9222
_POOLED_SCALE = 4
_POLL_S = 0.004
_POLLS_BETWEEN_CHECKS = 100


def context_numbers(*, pooled: bool) -> range:
    return range(1 + MAX_POOLED_CONTEXTS * pooled)


def scaled(limit: int, *, pooled: bool) -> int:
    """A limit on one session's browser, raised for a browser that several share."""
    return limit * _POOLED_SCALE if pooled else limit


def environment(*, pooled: bool) -> dict[str, str]:
    # Without a UTF-8 locale Chromium cannot open a file whose name is not ASCII.
    return {"HOME": "/tmp", "LC_ALL": "C.UTF-8", "CELL_EGRESS_LANES": str(len(context_numbers(pooled=pooled)))}


def flags(user_agent: str) -> list[str]:
    return chromium_flags(
        user_agent=user_agent,
        proxy_url=_proxy_url(0),
        debugging_port=_DEBUGGING_PORT,
        profile="/tmp/profile",
        headless=True,
    )


async def wait_for_socket(path: Path, is_running: Callable[[], Awaitable[bool]]) -> None:
    """Until a new browser's CDP socket listens. No page has loaded yet, so it is not hostile yet."""
    for polls in itertools.count(1):
        with socket.socket(socket.AF_UNIX) as caller:
            caller.setblocking(False)
            if caller.connect_ex(str(path)) == 0:
                return
        if polls % _POLLS_BETWEEN_CHECKS == 0 and not await is_running():
            raise RuntimeUnusableError("The browser exited as it started.")
        await asyncio.sleep(_POLL_S)


def find_instance(folders: Folders, browser_id: str) -> Instance | None:
    cdp = folders.sockets(browser_id) / CDP_SOCKET
    if not os.path.lexists(cdp) or not stat.S_ISSOCK(cdp.lstat().st_mode):
        return None
    return Instance(browser_id, cdp, folders.exchange(browser_id), EXCHANGE_INSIDE)


def open_listener(folders: Folders, browser_id: str, number: int) -> ProxyListener:
    path = folders.sockets(browser_id) / f"egress-{number}.sock"
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    path.chmod(0o666)
    return ProxyListener(listener, _proxy_url(number))


def _proxy_url(number: int) -> str:
    return f"http://127.0.0.1:{_FIRST_PROXY_PORT + number}"
