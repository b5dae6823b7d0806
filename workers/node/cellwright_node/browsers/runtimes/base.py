"""The interface that hides how a browser is run."""

import shutil
import socket
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Protocol

import structlog

from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_wire.extensions import BrowserKind

log = structlog.get_logger()

START_TIMEOUT_S = 30
MAX_POOLED_CONTEXTS = 16
"""How many contexts a pooled browser holds. They are numbered from 1, and 0 is always the default context."""


class RuntimeUnusableError(OSError):
    """This host cannot run browsers this way. The message says how to fix that."""


@dataclass(frozen=True)
class ProxyListener:
    """One way out of a browser. The node's proxy accepts on `listener`, which the browser knows as `proxy_url`."""

    listener: socket.socket
    proxy_url: str


@dataclass(frozen=True)
class Instance:
    """A running browser."""

    id: str
    cdp: Path | int
    """A Unix socket, or a port on the host's loopback."""
    exchange: Path
    """A folder that the browser can see. What the browser writes below it is hostile."""
    exchange_inside: PurePath
    """The same folder, as the browser names it."""
    driver_port: int | None = None
    """Where an unsealed browser's ChromeDriver listens, if an earlier process started one."""

    @property
    def sealed(self) -> bool:
        """Whether it is cut off from the host's files and network, which is why it has a socket and no port."""
        return isinstance(self.cdp, Path)


@dataclass(frozen=True)
class DriverAddress:
    listening: Path | int
    """A Unix socket, or a port on the host's loopback."""
    debugging_port: int
    """Where ChromeDriver finds the browser, on its own loopback."""


class Runtime(Protocol):
    """It runs one kind of browser, and knows nothing of those of the other."""

    seals: bool
    """Whether the browsers that it starts are sealed."""

    async def prepare(self) -> None:
        """Checks the host once, before any other call. Raises `RuntimeUnusableError`."""

    def require_installed(self) -> None:
        """Raises `not_installed`. A host may lack the full browser, and still run the headless shell."""

    async def start(self, browser_id: str, *, pooled: bool, keep_output: bool = False) -> Instance:
        """Starts a browser that outlives this process. After a failure, the caller calls `stop`.

        What a browser prints may hold a page's secrets, so `keep_output` is only for one that no session will use.
        """

    async def driver(self, instance: Instance) -> DriverAddress:
        """The browser's ChromeDriver, which starts when it is first needed and goes with the browser."""

    async def output(self, browser_id: str) -> str:
        """What a browser that was started with `keep_output` has printed, until it is stopped."""

    def advice(self) -> str:
        """What the operator should do if browsers do not start."""

    async def limit_cpu(self, browser_id: str, cpus: float | None) -> None:
        """Lowers a browser's share of the CPU, where the runtime can. None restores it, and so does `adopt`."""

    async def stop(self, browser_id: str) -> None:
        """Removes the browser and its files, in whatever state they are. Safe to repeat."""

    async def list(self) -> set[str]:
        """Every browser of this node that has left anything behind, running or not."""

    async def adopt(self, browser_id: str) -> Instance | None:
        """A browser that an earlier process started, or None if it no longer runs."""

    def open_listener(self, browser_id: str, number: int) -> ProxyListener:
        """Listens where this context's proxy is expected, which is the same place after an adoption."""


class Folders:
    """Where both runtimes keep a browser's files. The roots are private, whatever the modes below them."""

    def __init__(self, settings: RuntimeSettings, kind: BrowserKind = "shell") -> None:
        name = "browsers" if kind == "shell" else kind
        self._files = settings.node_dir.resolve() / name
        self._sockets = settings.socket_dir.resolve() / name
        for root in (self._files, self._sockets):
            root.mkdir(parents=True, exist_ok=True)
            root.chmod(0o700)

    def files(self, browser_id: str) -> Path:
        return self._files / browser_id

    def exchange(self, browser_id: str) -> Path:
        return self.files(browser_id) / "exchange"

    def sockets(self, browser_id: str) -> Path:
        return self._sockets / browser_id

    def create(self, browser_id: str) -> None:
        self.exchange(browser_id).mkdir(parents=True)
        self.exchange(browser_id).chmod(0o755)
        self.sockets(browser_id).mkdir()
        self.sockets(browser_id).chmod(0o755)

    def remove(self, browser_id: str) -> None:
        for folder in (self.files(browser_id), self.sockets(browser_id)):
            shutil.rmtree(folder, ignore_errors=True)
            if folder.exists():
                log.warning("a browser's folder is left for the next sweep", folder=str(folder))

    def list(self) -> set[str]:
        return {folder.name for root in (self._files, self._sockets) for folder in root.iterdir()}
