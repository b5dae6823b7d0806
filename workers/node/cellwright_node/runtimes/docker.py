"""Hosted mode: each browser in a sealed cell, whose only ways in and out are Unix sockets."""

import asyncio
import hashlib
import os
import secrets
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import docker
import structlog
from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.types import LogConfig, Mount, Ulimit

from cellwright_node.runtimes.base import POOLED_LANES, Folders, Instance, Lane, RuntimeUnusableError
from cellwright_node.runtimes.flags import chromium_flags, user_agent_for
from cellwright_node.settings import NodeSettings

log = structlog.get_logger()

CELL_FILES = Path(__file__).parent.parent / "cell"
MAX_FILE_BYTES = 4 * 2**30

_FIRST_LANE_PORT = 3128
_DEBUGGING_PORT = 9222
_EXCHANGE = PurePosixPath("/exchange")
# Above any account and the usual subordinate ranges, and below 2**31.
_UIDS = range(1_900_000_000, 2_000_000_000)
_POOLED_SCALE = 4


class DockerRuntime:
    def __init__(self, settings: NodeSettings) -> None:
        self._settings = settings
        self._folders = Folders(settings)
        # Nodes that share an engine must not sweep each other's cells.
        self._owner = hashlib.sha256(bytes(settings.node_dir.resolve())).hexdigest()[:16]
        self._uids: dict[str, int] = {}
        self._threads = ThreadPoolExecutor(8, "docker")
        self._creating: dict[str, asyncio.Future[None]] = {}

    async def prepare(self) -> None:
        try:
            await asyncio.to_thread(self._prepare)
        except ImageNotFound:
            image = self._settings.cell_image
            raise RuntimeUnusableError(f"Docker has no image {image}. Run `cellwright cell build`.") from None
        except DockerException as error:
            raise RuntimeUnusableError(f"Docker is not usable by this user: {error}") from None

    async def start(self, browser_id: str, *, pooled: bool) -> Instance:
        self._folders.create(browser_id)
        sockets = self._folders.sockets(browser_id)
        sockets.chmod(0o777)
        while (uid := secrets.choice(_UIDS)) in self._uids.values():
            pass
        self._uids[browser_id] = uid
        loop = asyncio.get_running_loop()
        self._creating[browser_id] = loop.run_in_executor(self._threads, self._run_cell, browser_id, uid, pooled)
        await asyncio.shield(self._creating[browser_id])
        while not os.path.lexists(sockets / "cdp.sock"):
            await asyncio.sleep(0.004)
        # No page has loaded yet. From here on the cell cannot swap its socket for a link to one of the host's.
        sockets.chmod(0o755)
        instance = self._instance(browser_id)
        if instance is None:
            raise RuntimeUnusableError("The cell made something other than a socket.")
        while not _accepts(sockets / "cdp.sock"):  # A socket's file appears before it listens.
            await asyncio.sleep(0.004)
        return instance

    async def stop(self, browser_id: str) -> None:
        if creating := self._creating.pop(browser_id, None):  # A thread cannot be cancelled.
            await asyncio.wait([creating])
        await asyncio.get_running_loop().run_in_executor(self._threads, self._remove, browser_id)
        self._uids.pop(browser_id, None)

    async def list(self) -> set[str]:
        filters: Any = {"label": f"cellwright.node={self._owner}"}
        cells = await asyncio.to_thread(self._docker.api.containers, all=True, filters=filters)
        return {cell["Labels"]["cellwright.browser"] for cell in cells} | self._folders.list()

    async def adopt(self, browser_id: str) -> Instance | None:
        try:
            cell = await asyncio.to_thread(self._docker.api.inspect_container, _name(browser_id))
        except NotFound:
            return None
        self._uids[browser_id] = int(cell["Config"]["User"].partition(":")[0])
        return self._instance(browser_id) if cell["State"]["Running"] else None

    def open_lane(self, browser_id: str, number: int) -> Lane:
        path = self._folders.sockets(browser_id) / f"egress-{number}.sock"
        path.unlink(missing_ok=True)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(path))
        path.chmod(0o666)
        return Lane(listener, _proxy_url(number))

    def _prepare(self) -> None:
        self._docker = docker.from_env(version="auto", max_pool_size=16)
        engine = self._docker.info()
        self._cpus = min(self._settings.cell_cpus, engine["NCPU"])
        self._security = ["no-new-privileges", f"seccomp={(CELL_FILES / 'seccomp.json').read_text()}"]
        if "name=apparmor" in engine["SecurityOptions"]:
            self._security.append("apparmor=docker-default")
        elif self._settings.allow_no_apparmor:
            log.warning("cells run without AppArmor, which this host lacks, as allow_no_apparmor permits")
        else:
            raise RuntimeUnusableError("This host has no AppArmor. Enable it, or set CELLWRIGHT_ALLOW_NO_APPARMOR=1.")
        # By digest, so that moving the tag changes nothing until the node restarts.
        self._image = str(self._docker.images.get(self._settings.cell_image).id)
        version = self._docker.containers.run(
            self._image, ["--version"], remove=True, network_mode="none", cap_drop=["ALL"], read_only=True
        )
        self._user_agent = user_agent_for(version.decode())

    def _run_cell(self, browser_id: str, uid: int, pooled: bool) -> None:
        api, scale = self._docker.api, _POOLED_SCALE if pooled else 1
        memory_mb = self._settings.cell_memory_mb * scale
        host_config = api.create_host_config(
            network_mode="none",
            ipc_mode="private",
            cgroupns="private",
            read_only=True,
            cap_drop=["ALL"],
            # Chromium's sandbox calls chroot inside its own user namespace.
            cap_add=["SYS_CHROOT"],
            security_opt=self._security,
            mem_limit=f"{memory_mb}m",
            memswap_limit=f"{memory_mb}m",
            nano_cpus=int(self._cpus * 1e9),
            pids_limit=self._settings.cell_pids * scale,
            ulimits=[
                Ulimit(name="core", soft=0, hard=0),
                Ulimit(name="fsize", soft=MAX_FILE_BYTES, hard=MAX_FILE_BYTES),
            ],
            shm_size=f"{memory_mb}m",
            tmpfs={"/tmp": f"rw,noexec,nosuid,nodev,mode=1777,size={memory_mb // 2}m"},
            mounts=[
                Mount("/run/cell", str(self._folders.sockets(browser_id)), type="bind"),
                Mount(str(_EXCHANGE), str(self._folders.exchange(browser_id)), type="bind"),
            ],
            log_config=LogConfig(type="none"),  # What a cell prints is hostile, and may hold a secret.
        )
        flags = chromium_flags(
            user_agent=self._user_agent,
            proxy_url=_proxy_url(0),
            debugging_port=_DEBUGGING_PORT,
            profile="/tmp/profile",
            headless=True,
        )
        cell = api.create_container(
            self._image,
            flags,
            name=_name(browser_id),
            user=f"{uid}:{uid}",
            environment={"CELL_EGRESS_LANES": str(1 + POOLED_LANES * pooled)},
            labels={"cellwright.node": self._owner, "cellwright.browser": browser_id},
            host_config=host_config,
            use_config_proxy=False,
        )
        api.start(cell["Id"])

    def _instance(self, browser_id: str) -> Instance | None:
        cdp = self._folders.sockets(browser_id) / "cdp.sock"
        if not os.path.lexists(cdp) or not stat.S_ISSOCK(cdp.lstat().st_mode):
            return None
        return Instance(browser_id, cdp, self._folders.exchange(browser_id), _EXCHANGE)

    def _remove(self, browser_id: str) -> None:
        try:
            with suppress(NotFound):
                self._docker.api.remove_container(_name(browser_id), force=True, v=True)
        except APIError as error:
            if error.status_code != 409:  # Docker is removing it already.
                raise
        self._folders.remove(browser_id)


def _accepts(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(str(path)) == 0


def _name(browser_id: str) -> str:
    return f"cellwright-{browser_id}"


def _proxy_url(lane: int) -> str:
    return f"http://127.0.0.1:{_FIRST_LANE_PORT + lane}"
