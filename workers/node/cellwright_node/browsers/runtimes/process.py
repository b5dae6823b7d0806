"""Self mode: Chromium as a process of this host, sealed by bubblewrap wherever that is possible."""

import asyncio
import os
import re
import signal
import socket
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from cellwright_node.browsers.runtimes import apparmor, bubblewrap, contract
from cellwright_node.browsers.runtimes.base import (
    START_TIMEOUT_S,
    DriverAddress,
    Folders,
    Instance,
    ProxyListener,
    RuntimeUnusableError,
)
from cellwright_node.browsers.runtimes.executable import find_browser, find_driver, find_full_browser
from cellwright_node.browsers.runtimes.flags import PREFERENCES, chromium_flags, user_agent_for
from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_wire.errors import CellwrightError
from cellwright_wire.extensions import NOT_INSTALLED, BrowserKind

# The node's own variables hold its credential.
_INHERITED = ("PATH", "HOME", "LANG", "TZ", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR")


class ProcessRuntime:
    """It adopts sealed and unsealed browsers alike, since the process before it may have had other settings."""

    def __init__(self, settings: RuntimeSettings, kind: BrowserKind) -> None:
        self.seals = settings.why_unsealed is None
        self._settings = settings
        self._kind = kind
        self._folders = Folders(settings, kind)
        self._user_agent: str | None = None
        self._drivers: dict[str, subprocess.Popen[bytes]] = {}
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._first_listeners: dict[str, ProxyListener] = {}

    async def prepare(self) -> None:
        settings, full = self._settings, self._kind == "full"
        if full:
            self._executable = _existing(settings.full_browser_path or find_full_browser())
        else:
            self._executable = _existing(settings.browser_path or find_browser(headful=settings.headful))
        if self._executable is None and not full:
            raise RuntimeUnusableError("No Chromium was found. Run `cellwright setup`, or set CELLWRIGHT_BROWSER_PATH.")
        self._driver = _existing(settings.chromedriver_path or find_driver())
        self._sandbox = None
        if self.seals and self._executable:
            self._sandbox = bubblewrap.Bubblewrap(settings, self._folders, self._kind, self._executable, self._driver)
        if not full:  # The full browser is slow to ask, and many nodes never start one.
            await self._read_user_agent()

    def require_installed(self) -> None:
        if self._executable is None:
            raise _not_installed("full Chromium", "CELLWRIGHT_FULL_BROWSER_PATH")

    async def start(self, browser_id: str, *, pooled: bool, keep_output: bool = False) -> Instance:
        self.require_installed()
        self._folders.create(browser_id)
        user_agent = await self._read_user_agent()
        if sandbox := self._sandbox:
            command = sandbox.command(browser_id, contract.flags(self._kind, user_agent), pooled=pooled)
            child = self._spawn(browser_id, command, sandbox.environment(pooled=pooled), keep_output)

            async def is_running() -> bool:
                return child.poll() is None

            driver = sandbox.has_driver(pooled=pooled)
            await contract.wait_for_sockets(sandbox.new_sockets(browser_id), is_running, self._kind, driver=driver)
            sandbox.keep_sockets(browser_id)
        else:
            child = self._start_unsealed(browser_id, user_agent, keep_output)
        while (instance := self._instance(browser_id)) is None:
            if child.poll() is not None:
                raise RuntimeUnusableError("The browser exited as it started.")
            await asyncio.sleep(0.004)
        return instance

    async def driver(self, instance: Instance) -> DriverAddress:
        if isinstance(instance.cdp, int) and self._driver:
            return DriverAddress(instance.driver_port or await self._start_driver(instance.id), instance.cdp)
        if address := contract.find_driver(self._folders, instance.id):
            return address
        raise _not_installed("ChromeDriver", "CELLWRIGHT_CHROMEDRIVER_PATH")

    async def output(self, browser_id: str) -> str:
        kept = self._output(browser_id)
        return kept.read_text(errors="replace") if kept.exists() else ""

    def advice(self) -> str:
        if apparmor.is_enabled() and not apparmor.launcher_for(os.getegid()).exists():
            return "AppArmor may be denying it user namespaces, as on Ubuntu. Run `cellwright setup` to allow them."
        if self.seals:
            return (
                "Sealing a browser needs user namespaces, which a container or a hardened kernel may deny. Allow "
                "them, or pass --unsealed (CELLWRIGHT_UNSEALED=1) to run browsers that can reach this machine's files."
            )
        return "Check that this Chromium starts by itself, and with --headful that DISPLAY is set."

    async def limit_cpu(self, browser_id: str, cpus: float | None) -> None:
        """A plain process has no such limit."""

    async def stop(self, browser_id: str) -> None:
        if proxy := self._first_listeners.pop(browser_id, None):
            proxy.listener.close()
        await asyncio.to_thread(self._remove, browser_id, self._children.pop(browser_id, None))

    async def list(self) -> set[str]:
        return self._folders.list()

    async def adopt(self, browser_id: str) -> Instance | None:
        return self._instance(browser_id) if await asyncio.to_thread(self._groups, browser_id) else None

    def open_listener(self, browser_id: str, number: int) -> ProxyListener:
        if not self._profile(browser_id).exists():
            return contract.open_listener(self._folders, browser_id, number)
        if number == 0 and browser_id in self._first_listeners:
            return self._first_listeners.pop(browser_id)
        note = self._folders.files(browser_id) / f"lane-{number}.port"
        listener = socket.create_server(("127.0.0.1", int(note.read_text()) if note.exists() else 0), backlog=256)
        port = listener.getsockname()[1]
        note.write_text(str(port))
        return ProxyListener(listener, f"http://127.0.0.1:{port}")

    async def _read_user_agent(self) -> str:
        if self._user_agent is None:
            command = [str(self._executable), "--version"]
            version = await asyncio.to_thread(lambda: subprocess.run(command, capture_output=True, text=True))
            self._user_agent = user_agent_for(version.stdout or version.stderr)
        return self._user_agent

    async def _start_driver(self, browser_id: str) -> int:
        """Beside an unsealed browser. It ignores the profile that it is given, by which `_groups` finds it."""
        with self._driver_output(browser_id).open("wb") as output:
            child = self._drivers[browser_id] = subprocess.Popen(
                [str(self._driver), "--port=0", f"--user-data-dir={self._profile(browser_id)}"],
                env=self._unsealed_environment(browser_id),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        async with asyncio.timeout(START_TIMEOUT_S):
            while (port := self._driver_port(browser_id)) is None:
                if child.poll() is not None:
                    raise RuntimeUnusableError("ChromeDriver exited as it started.")
                await asyncio.sleep(0.01)
        return port

    def _driver_output(self, browser_id: str) -> Path:
        return self._folders.files(browser_id) / "driver"

    def _driver_port(self, browser_id: str) -> int | None:
        output = self._driver_output(browser_id)
        found = re.search(r"successfully on port (\d+)\.", output.read_text()) if output.exists() else None
        return int(found[1]) if found else None

    def _unsealed_environment(self, browser_id: str) -> dict[str, str]:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        # Without a UTF-8 locale Chromium cannot open a file whose name is not ASCII.
        return environment | {"LC_CTYPE": "C.UTF-8", "TMPDIR": str(self._folders.sockets(browser_id))}

    def _start_unsealed(self, browser_id: str, user_agent: str, keep_output: bool) -> subprocess.Popen[bytes]:
        (self._profile(browser_id) / "Default").mkdir(parents=True)
        (self._profile(browser_id) / "Default" / "Preferences").write_text(PREFERENCES)
        proxy = self._first_listeners[browser_id] = self.open_listener(browser_id, 0)
        flags = chromium_flags(
            self._kind,
            user_agent=user_agent,
            proxy_url=proxy.proxy_url,
            debugging_port=0,
            profile=str(self._profile(browser_id)),
            headless=not self._settings.headful,
        )
        if os.geteuid() == 0:  # Chromium refuses to start its sandbox as root.
            flags.insert(0, "--no-sandbox")
        environment = self._unsealed_environment(browser_id)
        return self._spawn(browser_id, [str(self._executable), *flags], environment, keep_output)

    def _spawn(
        self, browser_id: str, command: Sequence[str], environment: dict[str, str], keep_output: bool
    ) -> subprocess.Popen[bytes]:
        with ExitStack() as files:
            child = self._children[browser_id] = subprocess.Popen(
                apparmor.through_launcher(command),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=files.enter_context(self._output(browser_id).open("wb")) if keep_output else subprocess.DEVNULL,
                start_new_session=True,
            )
        return child

    def _profile(self, browser_id: str) -> Path:
        """Only an unsealed browser has one on the host."""
        return self._folders.files(browser_id) / "profile"

    def _output(self, browser_id: str) -> Path:
        return self._folders.files(browser_id) / "output"

    def _instance(self, browser_id: str) -> Instance | None:
        note = self._profile(browser_id) / "DevToolsActivePort"
        if not note.exists():
            return contract.find_instance(self._folders, browser_id)
        port, complete, _ = note.read_text().partition("\n")
        exchange = self._folders.exchange(browser_id)
        return Instance(browser_id, int(port), exchange, exchange, self._driver_port(browser_id)) if complete else None

    def _groups(self, browser_id: str) -> set[int]:
        """Finds a browser by its command line, since a stored pid may have become another process's."""
        markers = (bubblewrap.marker(browser_id), f"--user-data-dir={self._profile(browser_id)}")
        groups = set()
        for process in psutil.process_iter(["cmdline"]):
            line = " ".join(process.info["cmdline"] or ())
            if any(marker in line for marker in markers):
                with suppress(ProcessLookupError):
                    groups.add(os.getpgid(process.pid))
        return groups

    def _remove(self, browser_id: str, child: subprocess.Popen[bytes] | None) -> None:
        children = list(filter(None, (child, self._drivers.pop(browser_id, None))))
        for group in {each.pid for each in children} if child else self._groups(browser_id):
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        for each in children:
            each.wait()
        self._folders.remove(browser_id)


def _existing(program: Path | None) -> Path | None:
    return program if program and program.is_file() else None


def _not_installed(program: str, variable: str) -> CellwrightError:
    return NOT_INSTALLED(
        f"This node has no {program}. The operator has to run `cellwright setup`, or set {variable}, and restart it."
    )
