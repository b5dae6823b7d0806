"""What a sealed browser is given, the same in a Docker cell and in a bubblewrap sandbox.

It has no network and none of the host's data. It runs `cell/entrypoint.sh`, and sees two folders of the node's: one of
Unix sockets (CDP, ChromeDriver, extensions, and each context's egress proxy), and one through which files pass.
"""

import asyncio
import itertools
import os
import socket
import stat
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path, PurePosixPath

from cellwright_node.browsers.runtimes.base import (
    MAX_POOLED_CONTEXTS,
    DriverAddress,
    Folders,
    Instance,
    ProxyListener,
    RuntimeUnusableError,
)
from cellwright_node.browsers.runtimes.flags import PREFERENCES, chromium_flags
from cellwright_wire.extensions import BrowserKind

CELL_FILES = Path(__file__).parents[2] / "cell"
SOCKETS_INSIDE = PurePosixPath("/run/cell")
EXCHANGE_INSIDE = PurePosixPath("/exchange")
CDP_SOCKET = "cdp.sock"
DRIVER_SOCKET = "driver.sock"
EXTENSIONS_SOCKET = "extensions.sock"
EXTENSIONS_INSIDE = PurePosixPath("/tmp/extensions")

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


def environment(kind: BrowserKind, browser: str | None, driver: str | None, *, pooled: bool) -> dict[str, str]:
    """`browser` and `driver` are programs. The image has a default for the first."""
    # Without a UTF-8 locale Chromium cannot open a file whose name is not ASCII.
    variables = {"HOME": "/tmp", "LC_ALL": "C.UTF-8", "CELL_EGRESS_LANES": str(len(context_numbers(pooled=pooled)))}
    if kind == "full":
        variables["CELL_PREFERENCES"] = PREFERENCES
    return variables | {name: path for name, path in (("CELL_BROWSER", browser), ("CELL_DRIVER", driver)) if path}


def flags(kind: BrowserKind, user_agent: str) -> list[str]:
    return chromium_flags(
        kind,
        user_agent=user_agent,
        proxy_url=_proxy_url(0),
        debugging_port=_DEBUGGING_PORT,
        profile="/tmp/profile",
        headless=True,
    )


async def wait_for_sockets(
    folder: Path, is_running: Callable[[], Awaitable[bool]], kind: BrowserKind, *, driver: bool
) -> None:
    """Until a new browser has made its sockets. No page has loaded yet, so it is not hostile yet."""
    # A connection to one of these would set it to work.
    others = [folder / name for name in [DRIVER_SOCKET] * driver + [EXTENSIONS_SOCKET] * (kind == "full")]
    for polls in itertools.count(1):
        with socket.socket(socket.AF_UNIX) as caller:
            caller.setblocking(False)
            if all(map(Path.exists, others)) and caller.connect_ex(str(folder / CDP_SOCKET)) == 0:
                return
        if polls % _POLLS_BETWEEN_CHECKS == 0 and not await is_running():
            raise RuntimeUnusableError("The browser exited as it started.")
        await asyncio.sleep(_POLL_S)


def find_instance(folders: Folders, browser_id: str) -> Instance | None:
    cdp = folders.sockets(browser_id) / CDP_SOCKET
    return Instance(browser_id, cdp, folders.exchange(browser_id), EXCHANGE_INSIDE) if _is_socket(cdp) else None


def find_driver(folders: Folders, browser_id: str) -> DriverAddress | None:
    path = folders.sockets(browser_id) / DRIVER_SOCKET
    return DriverAddress(path, _DEBUGGING_PORT) if _is_socket(path) else None


async def copy_extensions(sockets: Path) -> bool:
    """Has a full browser copy `uploads/extensions` to `EXTENSIONS_INSIDE`. False if they do not fit. It works once."""
    if not _is_socket(sockets / EXTENSIONS_SOCKET):
        raise RuntimeUnusableError("The browser made something other than a socket.")
    reader, writer = await asyncio.open_unix_connection(sockets / EXTENSIONS_SOCKET)
    with closing(writer):
        return await reader.read(100) == b"copied\n"


def open_listener(folders: Folders, browser_id: str, number: int) -> ProxyListener:
    path = folders.sockets(browser_id) / f"egress-{number}.sock"
    path.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    path.chmod(0o666)
    return ProxyListener(listener, _proxy_url(number))


def _is_socket(path: Path) -> bool:
    return os.path.lexists(path) and stat.S_ISSOCK(path.lstat().st_mode)


def _proxy_url(number: int) -> str:
    return f"http://127.0.0.1:{_FIRST_PROXY_PORT + number}"
