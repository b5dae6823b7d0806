"""Hosted mode: each browser in a sealed cell, whose only ways in and out are Unix sockets."""

import asyncio
import hashlib
import secrets
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import cache
from typing import Any

import docker
import structlog
from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.types import LogConfig, Mount, Ulimit

from cellwright_node.browsers.runtimes import contract
from cellwright_node.browsers.runtimes.apparmor import CELL_PROFILE
from cellwright_node.browsers.runtimes.base import DriverAddress, Folders, Instance, ProxyListener, RuntimeUnusableError
from cellwright_node.browsers.runtimes.flags import user_agent_for
from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_wire.extensions import NOT_INSTALLED, BrowserKind

log = structlog.get_logger()

MAX_FILE_BYTES = 4 * 2**30

# Above any account and the usual subordinate ranges, and below 2**31.
_UIDS = range(1_900_000_000, 2_000_000_000)
_USERS: dict[str, int] = {}
"""Each cell's UID, by its browser's id. The runtimes of both kinds share it."""
_CPU_PERIOD_US = 100_000
_REBUILD = "The operator has to run `cellwright cell build`, and then restart the node."


class DockerRuntime:
    seals = True

    def __init__(self, settings: RuntimeSettings, kind: BrowserKind) -> None:
        self._settings = settings
        self._kind = kind
        self._folders = Folders(settings, kind)
        # Nodes that share an engine must not sweep each other's cells, and nor must a node's two runtimes.
        self._owner = hashlib.sha256(bytes(settings.node_dir.resolve())).hexdigest()[:16] + "-full" * (kind == "full")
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

    def require_installed(self) -> None:
        if self._kind == "full" and not self._browser:
            raise NOT_INSTALLED(f"This node's cell image has no full Chromium. {_REBUILD}")

    async def start(self, browser_id: str, *, pooled: bool, keep_output: bool = False) -> Instance:
        self.require_installed()
        self._folders.create(browser_id)
        sockets = self._folders.sockets(browser_id)
        sockets.chmod(0o777)
        while (uid := secrets.choice(_UIDS)) in _USERS.values():
            pass
        _USERS[browser_id] = uid
        creating = self._creating[browser_id] = asyncio.get_running_loop().run_in_executor(
            self._threads, self._run_cell, browser_id, uid, pooled, keep_output
        )
        try:
            await asyncio.shield(creating)
        except APIError as error:
            raise RuntimeUnusableError(f"Docker did not start the cell: {error.explanation}") from None

        async def is_running() -> bool:
            return bool((await self._inspect(browser_id))["State"]["Running"])

        await contract.wait_for_sockets(sockets, is_running, self._kind, driver=bool(self._driver) and not pooled)
        sockets.chmod(0o755)  # From here on the cell cannot swap a socket for a link to one of the host's.
        instance = contract.find_instance(self._folders, browser_id)
        if instance is None:
            raise RuntimeUnusableError("The cell made something other than a socket.")
        return instance

    async def driver(self, instance: Instance) -> DriverAddress:
        if address := contract.find_driver(self._folders, instance.id):
            return address
        raise NOT_INSTALLED(f"This session's cell has no ChromeDriver. {_REBUILD}")

    async def output(self, browser_id: str) -> str:
        try:
            printed = await asyncio.to_thread(self._docker.api.logs, _name(browser_id))
        except APIError:  # The cell was never made.
            return ""
        return printed.decode(errors="replace")

    def advice(self) -> str:
        steps = [
            "Check that the kernel allows user namespaces (user.max_user_namespaces, kernel.unprivileged_userns_clone)",
            "and build the image again with `cellwright cell build --fresh`.",
        ]
        if self._has_apparmor:
            steps.insert(0, f"Load this release's AppArmor profile, {CELL_PROFILE}, with `cellwright cell apparmor`.")
        return " ".join(steps)

    async def limit_cpu(self, browser_id: str, cpus: float | None) -> None:
        try:
            await asyncio.to_thread(self._docker.api.update_container, _name(browser_id), cpu_quota=self._quota(cpus))
        except APIError as error:
            if browser_id in _USERS and error.status_code not in (404, 409):  # Otherwise it is being removed.
                log.warning("a cell's CPU limit was not changed", browser=browser_id, error=error.explanation)

    async def stop(self, browser_id: str) -> None:
        if creating := self._creating.pop(browser_id, None):  # A thread cannot be cancelled.
            await asyncio.wait([creating])
        await asyncio.get_running_loop().run_in_executor(self._threads, self._remove, browser_id)
        _USERS.pop(browser_id, None)

    async def list(self) -> set[str]:
        filters: Any = {"label": f"cellwright.node={self._owner}"}
        cells = await asyncio.to_thread(self._docker.api.containers, all=True, filters=filters)
        return {cell["Labels"]["cellwright.browser"] for cell in cells} | self._folders.list()

    async def adopt(self, browser_id: str) -> Instance | None:
        try:
            cell = await self._inspect(browser_id)
        except NotFound:
            return None
        _USERS[browser_id] = int(cell["Config"]["User"].partition(":")[0])
        if 0 < cell["HostConfig"]["CpuQuota"] < self._quota():
            await self.limit_cpu(browser_id, None)
        return contract.find_instance(self._folders, browser_id) if cell["State"]["Running"] else None

    def open_listener(self, browser_id: str, number: int) -> ProxyListener:
        return contract.open_listener(self._folders, browser_id, number)

    def _quota(self, cpus: float | None = None) -> int:
        return int(min(cpus or self._cpus, self._cpus) * _CPU_PERIOD_US)

    async def _inspect(self, browser_id: str) -> dict[str, Any]:
        cell: dict[str, Any] = await asyncio.to_thread(self._docker.api.inspect_container, _name(browser_id))
        return cell

    def _prepare(self) -> None:
        self._docker = docker.from_env(version="auto", max_pool_size=16)
        engine = self._docker.info()
        features = {option.partition(",")[0].removeprefix("name=") for option in engine["SecurityOptions"] or ()}
        if "rootless" in features:
            raise RuntimeUnusableError(
                "This Docker is rootless, so it can give a cell neither a user of its own nor an AppArmor profile. "
                "Use an engine that runs as root, or the process runtime, which seals its browsers without Docker."
            )
        # `userns-remap` maps too few ids for ours. A cell is never root, so it loses nothing by leaving the map.
        self._userns_mode = "host" if "userns" in features else None
        self._cpus = min(self._settings.cell_cpus, engine["NCPU"])
        self._security = ["no-new-privileges", f"seccomp={(contract.CELL_FILES / 'seccomp.json').read_text()}"]
        self._has_apparmor = "apparmor" in features
        if self._has_apparmor:
            self._security.append(f"apparmor={CELL_PROFILE}")
        elif self._settings.allow_no_apparmor:
            if self._kind == "shell":
                log.warning("cells run without AppArmor, which this host lacks, as allow_no_apparmor permits")
        else:
            raise RuntimeUnusableError("This host has no AppArmor. Enable it, or set CELLWRIGHT_ALLOW_NO_APPARMOR=1.")
        # By digest, so that moving the tag changes nothing until the node restarts.
        image = self._docker.images.get(self._settings.cell_image)
        self._image = str(image.id)
        self._browser: str | None = image.labels.get("cellwright.full-browser") if self._kind == "full" else None
        self._driver: str | None = image.labels.get("cellwright.driver")
        self._user_agent = _user_agent_of(self._image)

    def _run_cell(self, browser_id: str, uid: int, pooled: bool, keep_output: bool) -> None:
        api = self._docker.api
        memory_mb = contract.scaled(self._settings.cell_memory_mb, pooled=pooled)
        host_config = api.create_host_config(
            network_mode="none",
            ipc_mode="private",
            cgroupns="private",
            userns_mode=self._userns_mode,
            read_only=True,
            cap_drop=["ALL"],
            # Chromium's sandbox calls chroot inside its own user namespace.
            cap_add=["SYS_CHROOT"],
            security_opt=self._security,
            mem_limit=f"{memory_mb}m",
            memswap_limit=f"{memory_mb}m",
            cpu_period=_CPU_PERIOD_US,
            cpu_quota=self._quota(),
            pids_limit=contract.scaled(self._settings.cell_pids, pooled=pooled),
            ulimits=[
                Ulimit(name="core", soft=0, hard=0),
                Ulimit(name="fsize", soft=MAX_FILE_BYTES, hard=MAX_FILE_BYTES),
            ],
            shm_size=f"{memory_mb}m",
            tmpfs={"/tmp": f"rw,noexec,nosuid,nodev,mode=1777,size={memory_mb // 2}m"},
            mounts=[
                Mount(str(contract.SOCKETS_INSIDE), str(self._folders.sockets(browser_id)), type="bind"),
                Mount(str(contract.EXCHANGE_INSIDE), str(self._folders.exchange(browser_id)), type="bind"),
            ],
            log_config=LogConfig(type="json-file" if keep_output else "none"),
        )
        cell = api.create_container(
            self._image,
            contract.flags(self._kind, self._user_agent),
            name=_name(browser_id),
            user=f"{uid}:{uid}",
            environment=contract.environment(
                self._kind, self._browser, None if pooled else self._driver, pooled=pooled
            ),
            labels={"cellwright.node": self._owner, "cellwright.browser": browser_id},
            host_config=host_config,
            use_config_proxy=False,
            # It keeps a network namespace of its own, with loopback. Docker's hook to set one up is slow, and skipped.
            network_disabled=True,
        )
        api.start(cell["Id"])

    def _remove(self, browser_id: str) -> None:
        try:
            with suppress(NotFound):
                self._docker.api.remove_container(_name(browser_id), force=True, v=True)
        except APIError as error:
            if error.status_code != 409:  # Docker is removing it already.
                raise
        self._folders.remove(browser_id)


@cache
def _user_agent_of(image: str) -> str:
    """Both of an image's browsers are of one release."""
    with closing(docker.from_env(version="auto")) as engine:
        version = engine.containers.run(
            image,
            ["--version"],
            remove=True,
            network_mode="none",
            cap_drop=["ALL"],
            read_only=True,
            log_config=LogConfig(type="json-file"),
        )
    return user_agent_for(version.decode())


def _name(browser_id: str) -> str:
    return f"cellwright-{browser_id}"
