"""Self mode: Chromium as a process of this host, sealed by bubblewrap wherever that is possible."""

import asyncio
import json
import os
import signal
import socket
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from cellwright_node.browsers.runtimes import apparmor, bubblewrap, contract
from cellwright_node.browsers.runtimes.base import Folders, Instance, ProxyListener, RuntimeUnusableError
from cellwright_node.browsers.runtimes.executable import find_browser
from cellwright_node.browsers.runtimes.flags import chromium_flags, user_agent_for
from cellwright_node.browsers.runtimes.settings import RuntimeSettings

# The node's own variables hold its credential.
_INHERITED = ("PATH", "HOME", "LANG", "TZ", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR")


class ProcessRuntime:
    """It adopts sealed and unsealed browsers alike, since the process before it may have had other settings."""

    def __init__(self, settings: RuntimeSettings) -> None:
        self.seals = settings.why_unsealed is None
        self._settings = settings
        self._folders = Folders(settings)
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._first_listeners: dict[str, ProxyListener] = {}

    async def prepare(self) -> None:
        executable = self._settings.browser_path or find_browser(headful=self._settings.headful)
        if executable is None or not executable.is_file():
            raise RuntimeUnusableError("No Chromium was found. Run `cellwright setup`, or set CELLWRIGHT_BROWSER_PATH.")
        self._executable = executable
        self._sandbox = bubblewrap.Bubblewrap(self._settings, self._folders, executable) if self.seals else None
        version = subprocess.run([executable, "--version"], capture_output=True, text=True)
        self._user_agent = user_agent_for(version.stdout or version.stderr)

    async def start(self, browser_id: str, *, pooled: bool, keep_output: bool = False) -> Instance:
        self._folders.create(browser_id)
        if sandbox := self._sandbox:
            command = sandbox.command(browser_id, contract.flags(self._user_agent), pooled=pooled)
            child = self._spawn(browser_id, command, sandbox.environment(pooled=pooled), keep_output)

            async def is_running() -> bool:
                return child.poll() is None

            await contract.wait_for_socket(sandbox.new_socket(browser_id), is_running)
            sandbox.keep_socket(browser_id)
        else:
            child = self._start_unsealed(browser_id, keep_output)
        while (instance := self._instance(browser_id)) is None:
            if child.poll() is not None:
                raise RuntimeUnusableError("The browser exited as it started.")
            await asyncio.sleep(0.004)
        return instance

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

    def _start_unsealed(self, browser_id: str, keep_output: bool) -> subprocess.Popen[bytes]:
        # A browser with a window would show a PDF in its viewer, where no snapshot reaches.
        preferences = {"plugins": {"always_open_pdf_externally": True}, "credentials_enable_service": False}
        (self._profile(browser_id) / "Default").mkdir(parents=True)
        (self._profile(browser_id) / "Default" / "Preferences").write_text(json.dumps(preferences))
        proxy = self._first_listeners[browser_id] = self.open_listener(browser_id, 0)
        flags = chromium_flags(
            user_agent=self._user_agent,
            proxy_url=proxy.proxy_url,
            debugging_port=0,
            profile=str(self._profile(browser_id)),
            headless=not self._settings.headful,
        )
        if os.geteuid() == 0:  # Chromium refuses to start its sandbox as root.
            flags.insert(0, "--no-sandbox")
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        # Without a UTF-8 locale it cannot open a file whose name is not ASCII.
        environment |= {"LC_CTYPE": "C.UTF-8", "TMPDIR": str(self._folders.sockets(browser_id))}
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
        return Instance(browser_id, int(port), exchange, exchange) if complete else None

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
        for group in {child.pid} if child else self._groups(browser_id):
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        if child:
            child.wait()
        self._folders.remove(browser_id)
