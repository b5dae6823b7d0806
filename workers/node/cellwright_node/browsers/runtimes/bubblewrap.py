"""The command that seals a browser without Docker, by the same contract as a cell."""

import os
import shutil
from pathlib import Path

from cellwright_node.browsers.runtimes import contract
from cellwright_node.browsers.runtimes.base import Folders, RuntimeUnusableError
from cellwright_node.browsers.runtimes.exchange import Exchange
from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_wire.extensions import BrowserKind

PROGRAMS = {"bwrap": "bubblewrap", "socat": "socat"}
"""Each program that it needs, with the package that has it."""
UNPRIVILEGED_ID = 61_000
"""The user and group of a browser that root starts. Neither Debian nor systemd gives this id out."""

_PATH = "/usr/bin:/bin"
_NEW_SOCKET_INSIDE = "/run/new"
# Installed programs and fonts. No folder that holds a person's or a service's data is among them.
_SYSTEM = [
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/share", "/usr/local/share/fonts"),
    *("/etc/alternatives", "/etc/chromium.d", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime"),
    "/var/cache/fontconfig",
]


def missing_packages() -> list[str]:
    return [package for program, package in PROGRAMS.items() if not shutil.which(program, path=_PATH)]


def marker(browser_id: str) -> str:
    """What the command line of this browser's sandbox holds, and no other process's does."""
    return f"--hostname cellwright-{browser_id}"


class Bubblewrap:
    def __init__(
        self, settings: RuntimeSettings, folders: Folders, kind: BrowserKind, browser: Path, driver: Path | None
    ) -> None:
        if missing := missing_packages():
            raise RuntimeUnusableError(f"Sealing a browser needs {' and '.join(missing)}. Run `cellwright setup`.")
        self._folders = folders
        self._memory_mb = settings.cell_memory_mb
        self._kind = kind
        self._browser = browser.resolve()
        self._driver = driver and driver.resolve()
        self._entrypoint = (contract.CELL_FILES / "entrypoint.sh").read_text()
        # A folder is shown only if it is Chromium's own, and not one that merely holds a script.
        own = self._browser.parent if any(self._browser.parent.glob("*.pak")) else self._browser
        shown = [path for path in map(Path, _SYSTEM) if path.exists()]
        for needed in filter(None, (own, self._driver)):
            if not any(needed.is_relative_to(path) for path in shown):
                shown.append(needed)
        self._mounts: list[str] = []
        for path in shown:
            if settings.node_dir.resolve().is_relative_to(path):
                raise RuntimeUnusableError(f"Every browser can read {path}, so keep the data folder somewhere else.")
            source = ["--symlink", str(path.readlink())] if path.is_symlink() else ["--ro-bind", str(path)]
            self._mounts += [*source, str(path)]

    def has_driver(self, *, pooled: bool) -> bool:
        return self._driver is not None and not pooled

    def environment(self, *, pooled: bool) -> dict[str, str]:
        driver = str(self._driver) if self.has_driver(pooled=pooled) else None
        return contract.environment(self._kind, str(self._browser), driver, pooled=pooled) | {
            "PATH": _PATH,
            "CELL_NEW_SOCKETS": _NEW_SOCKET_INSIDE,
            **{name: os.environ[name] for name in ("LANG", "TZ") if name in os.environ},
        }

    def new_sockets(self, browser_id: str) -> Path:
        """Where the browser makes its sockets. `keep_sockets` then moves them out of its reach."""
        return self._folders.sockets(browser_id) / "new"

    def keep_sockets(self, browser_id: str) -> None:
        """The browser may be our own user, whom no file mode would keep from swapping a socket for a link."""
        new = self.new_sockets(browser_id)
        for made in list(new.iterdir()):
            made.rename(self._folders.sockets(browser_id) / made.name)
        new.rmdir()

    def command(self, browser_id: str, flags: list[str], *, pooled: bool) -> list[str]:
        """Also makes the folders that the command mounts."""
        sockets, exchange = self._folders.sockets(browser_id), self._folders.exchange(browser_id)
        new = self.new_sockets(browser_id)
        new.mkdir()
        new.chmod(0o777)
        scratch_bytes = str(contract.scaled(self._memory_mb, pooled=pooled) * 2**20 // 2)
        command = ["bwrap", *marker(browser_id).split(), "--as-pid-1", "--chdir", "/", "--proc", "/proc"]
        command += ["--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts", "--unshare-cgroup-try"]
        command += ["--dev", "/dev"]
        for scratch in ("/tmp", "/dev/shm"):
            command += ["--perms", "1777", "--size", scratch_bytes, "--tmpfs", scratch]
        for parent in sorted({parent for path in self._mounts[2::3] for parent in Path(path).parents[:-1]}):
            command += ["--dir", str(parent)]  # Bubblewrap would make it private to root.
        command += [*self._mounts, "--dir", "/run", "--ro-bind", str(sockets), str(contract.SOCKETS_INSIDE)]
        command += ["--bind", str(new), _NEW_SOCKET_INSIDE, "--ro-bind", str(exchange), str(contract.EXCHANGE_INSIDE)]
        for number in map(str, contract.context_numbers(pooled=pooled)):
            files = Exchange(exchange / number, contract.EXCHANGE_INSIDE / number)
            command += ["--bind", str(files.downloads), str(files.downloads_inside)]
        command += ["--remount-ro", "/dev", "--remount-ro", "/", *_without_privileges()]
        return [*command, "sh", "-c", self._entrypoint, "cell", *flags]


def _without_privileges() -> list[str]:
    """Root makes the sandbox and then becomes another user, since Chromium's own sandbox does not start as root."""
    if os.geteuid() != 0:
        return ["--unshare-user"]
    needed = [word for name in ("SETUID", "SETGID", "SETPCAP") for word in ("--cap-add", f"CAP_{name}")]
    user = [f"--reuid={UNPRIVILEGED_ID}", f"--regid={UNPRIVILEGED_ID}", "--clear-groups"]
    return ["--cap-drop", "ALL", *needed, "setpriv", *user, "--inh-caps=-all", "--bounding-set=-all"]
