"""Self mode: Chromium as a plain process. This is no security boundary."""

import asyncio
import json
import os
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from cellwright_node.runtimes.base import Folders, Instance, Lane, RuntimeUnusableError
from cellwright_node.runtimes.flags import chromium_flags, user_agent_for
from cellwright_node.runtimes.locate import find_browser
from cellwright_node.settings import NodeSettings

# The node's own variables hold its credential.
_INHERITED = ("PATH", "HOME", "LANG", "TZ", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR")


class ProcessRuntime:
    def __init__(self, settings: NodeSettings) -> None:
        self._settings = settings
        self._folders = Folders(settings)
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._first_lanes: dict[str, Lane] = {}

    async def prepare(self) -> None:
        executable = self._settings.browser_path or find_browser(headful=self._settings.headful)
        if executable is None or not executable.is_file():
            raise RuntimeUnusableError("No Chromium was found. Run `cellwright setup`, or set CELLWRIGHT_BROWSER_PATH.")
        self._executable = executable
        probe = subprocess.run([executable, "--version"], capture_output=True, text=True)
        self._user_agent = user_agent_for(probe.stdout or probe.stderr)

    async def start(self, browser_id: str, *, pooled: bool) -> Instance:
        self._folders.create(browser_id)
        # A browser with a window would show a PDF in its viewer, where no snapshot reaches.
        preferences = {"plugins": {"always_open_pdf_externally": True}, "credentials_enable_service": False}
        (self._profile(browser_id) / "Default").mkdir(parents=True)
        (self._profile(browser_id) / "Default" / "Preferences").write_text(json.dumps(preferences))
        lane = self._first_lanes[browser_id] = self.open_lane(browser_id, 0)
        flags = chromium_flags(
            user_agent=self._user_agent,
            proxy_url=lane.proxy_url,
            debugging_port=0,
            profile=str(self._profile(browser_id)),
            headless=not self._settings.headful,
        )
        if os.geteuid() == 0:  # Chromium refuses to start its sandbox as root.
            flags.insert(0, "--no-sandbox")
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        errors = self._folders.files(browser_id) / "stderr"
        with errors.open("wb") as stderr:
            child = self._children[browser_id] = subprocess.Popen(
                [self._executable, *flags],
                # Without a UTF-8 locale it cannot open a file whose name is not ASCII.
                env=environment | {"LC_CTYPE": "C.UTF-8", "TMPDIR": str(self._folders.sockets(browser_id))},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=stderr,
                start_new_session=True,
            )
        while (instance := self._instance(browser_id)) is None:
            if child.poll() is not None:
                raise RuntimeUnusableError(f"Chromium exited at once: {errors.read_text(errors='replace')[-1000:]}")
            await asyncio.sleep(0.004)
        return instance

    async def stop(self, browser_id: str) -> None:
        if lane := self._first_lanes.pop(browser_id, None):
            lane.listener.close()
        await asyncio.to_thread(self._remove, browser_id, self._children.pop(browser_id, None))

    async def list(self) -> set[str]:
        return self._folders.list()

    async def adopt(self, browser_id: str) -> Instance | None:
        return self._instance(browser_id) if await asyncio.to_thread(self._groups, browser_id) else None

    def open_lane(self, browser_id: str, number: int) -> Lane:
        if number == 0 and browser_id in self._first_lanes:
            return self._first_lanes.pop(browser_id)
        note = self._folders.files(browser_id) / f"lane-{number}.port"
        listener = socket.create_server(("127.0.0.1", int(note.read_text()) if note.exists() else 0), backlog=256)
        port = listener.getsockname()[1]
        note.write_text(str(port))
        return Lane(listener, f"http://127.0.0.1:{port}")

    def _profile(self, browser_id: str) -> Path:
        return self._folders.files(browser_id) / "profile"

    def _instance(self, browser_id: str) -> Instance | None:
        note = self._profile(browser_id) / "DevToolsActivePort"
        port, complete, _ = note.read_text().partition("\n") if note.exists() else ("", "", "")
        exchange = self._folders.exchange(browser_id)
        return Instance(browser_id, int(port), exchange, exchange) if complete else None

    def _groups(self, browser_id: str) -> set[int]:
        """Finds a browser by its command line, since a stored pid may have become another process's."""
        flag = f"--user-data-dir={self._profile(browser_id)}"
        groups = set()
        for process in psutil.process_iter(["cmdline"]):
            if flag in " ".join(process.info["cmdline"] or ()):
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
