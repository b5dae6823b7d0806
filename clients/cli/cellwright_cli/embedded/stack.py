"""The parts that `cellwright up` runs, each with only the settings that it may hold."""

import asyncio
import json
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import aiohttp

from cellwright.cli.failure import CommandError
from cellwright_cli.embedded.home import Home
from cellwright_cli.embedded.runtime import RuntimeName
from cellwright_cli.embedded.supervisor import Child
from cellwright_cli.setup import find_redis
from cellwright_core.infra.nodes.records import issue_node_credential
from cellwright_kms.main import KmsSettings
from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_node.server.settings import NodeSettings
from cellwright_plumbing.addresses import local_ports
from cellwright_plumbing.tokens import Signer
from cellwright_plumbing.transport import open_client
from cellwright_protocol.nodes import NodeBinding, NodeHealth

_READY_TIMEOUT_S = 90
_STORES = ("DATABASE_URL", "REDIS_URL", "KMS_URL", "R2_ENDPOINT")
_HARMLESS = {"PATH", "HOME", "LANG", "LC_ALL", "TZ", "TMPDIR", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY"}
_HARMLESS_PREFIXES = ("PYTHON", "DOCKER_", "XDG_", "PLAYWRIGHT_", "COVERAGE_")


@dataclass(frozen=True)
class Shape:
    port: int
    runtime: RuntimeName
    replicas: int
    warm: int
    capacity: int | None
    allow_egress: list[str]
    trust_cdp: bool
    browsers: RuntimeSettings

    @property
    def sealed(self) -> bool:
        return self.runtime == "docker" or not self.browsers.why_unsealed

    @property
    def ports(self) -> list[int]:
        return [self.port + number for number in range(self.replicas)]

    @property
    def urls(self) -> list[str]:
        return [f"http://127.0.0.1:{port}" for port in self.ports]


class Stack:
    def __init__(self, home: Home, shape: Shape) -> None:
        self.children: dict[str, Child] = {}
        self._home = home
        self._shape = shape
        binding = NodeBinding(
            id="local",
            endpoint=f"unix://{home.sockets}/node.sock",
            mode="hosted" if shape.runtime == "docker" else "self",
            warm=shape.warm,
            capacity=shape.capacity,
        )
        stores = [home.plane_environment().get(f"CELLWRIGHT_{name}", "") for name in _STORES]
        also_closed = json.loads(os.environ.get("CELLWRIGHT_CLOSED_PORTS") or "[]")
        egress = {"CELLWRIGHT_CLOSED_PORTS": json.dumps([*shape.ports, *local_ports(stores), *also_closed])}
        if shape.allow_egress:
            egress["CELLWRIGHT_ALLOW_EGRESS"] = json.dumps(shape.allow_egress)
        self.plane_environment = home.plane_environment() | egress | {"CELLWRIGHT_SELF_URL": shape.urls[0]}
        self.credential = issue_node_credential(Signer(self.plane_environment["CELLWRIGHT_SECRET"]), binding)
        self.node_environment = {
            "CELLWRIGHT_ALLOW_UPSTREAM_PROXY": "1",
            **_inherited(NodeSettings.model_fields),
            **egress,
            "CELLWRIGHT_TRUST_CDP": str(shape.trust_cdp),
            "CELLWRIGHT_ALLOW_NO_APPARMOR": str(shape.browsers.allow_no_apparmor),
            "CELLWRIGHT_HEADFUL": str(shape.browsers.headful),
            "CELLWRIGHT_UNSEALED": str(shape.browsers.unsealed),
            "CELLWRIGHT_NODE_CREDENTIAL": str(self.credential),
            "CELLWRIGHT_PLANE_URLS": json.dumps(shape.urls),
            "CELLWRIGHT_NODE_DIR": str(home.folder / "node"),
            "CELLWRIGHT_SOCKET_DIR": str(home.sockets),
        }

    def start(self) -> None:
        home = self._home
        redis = [str(find_redis()), "--port", "0", "--unixsocket", f"{home.sockets}/redis.sock", "--save", ""]
        self._add("redis", [*redis, "--dir", str(home.sockets), "--logfile", f"{home.sockets}/redis.log"], _inherited())
        for number, port in enumerate(self._shape.ports):
            listen = {"CELLWRIGHT_HOST": "127.0.0.1", "CELLWRIGHT_PORT": str(port)}
            self._add(f"api-{number}", _part("api"), self.plane_environment | listen)
        self._add("node", _part("node"), self.node_environment)
        kms = {
            "CELLWRIGHT_KMS_PASSPHRASE": home.saved.kms_passphrase,
            **_inherited(KmsSettings.model_fields),
            "CELLWRIGHT_KMS_LISTEN": f"unix://{home.sockets}/kms.sock",
            "CELLWRIGHT_KMS_TOKEN": self.plane_environment["CELLWRIGHT_KMS_TOKEN"],
            "CELLWRIGHT_KMS_KEYRING": str(home.folder / "keyring.json"),
        }
        self._add("kms", _part("kms"), kms)
        self._add("jobs", _part("jobs"), self.plane_environment)

    async def until_ready(self) -> None:
        """Until every replica answers, the key service does, and the node has registered with its pool warm."""
        token = self.plane_environment["CELLWRIGHT_KMS_TOKEN"]
        try:
            async with asyncio.timeout(_READY_TIMEOUT_S):
                for url in self._shape.urls:
                    await self._answer(url, "/readyz")
                await self._answer(self.plane_environment["CELLWRIGHT_KMS_URL"], "/versions", token)
                while True:
                    reply = await self._answer(self.credential.binding.endpoint, "/health", self.credential.bearer)
                    health = NodeHealth.model_validate_json(reply)
                    if health.error:
                        raise CommandError(f"The browser does not start. {health.error}")
                    if health.registered and health.warm >= self._shape.warm:
                        return
                    await asyncio.sleep(0.05)
        except TimeoutError:
            raise CommandError(f"Not ready after {_READY_TIMEOUT_S} s. The log above may say why.") from None

    async def stop(self) -> None:
        """Redis goes last, so that the others do not complain of it."""
        others = [child for name, child in self.children.items() if name != "redis"]
        await asyncio.gather(*(child.stop() for child in others))
        if "redis" in self.children:
            await self.children["redis"].stop()

    def _add(self, name: str, command: list[str], environment: dict[str, str]) -> None:
        self.children[name] = Child(name, command, {"CELLWRIGHT_LOG_LEVEL": "warning"} | environment)

    async def _answer(self, endpoint: str, path: str, bearer: str = "none") -> bytes:
        async with open_client(endpoint, bearer) as client:
            while True:
                if dead := [name for name, child in self.children.items() if child.exited]:
                    raise CommandError(f"{dead[0]} stopped as it started. The message above says why.")
                with suppress(aiohttp.ClientError, TimeoutError):
                    async with client.get(path, timeout=aiohttp.ClientTimeout(total=2)) as response:
                        if response.ok:
                            return await response.read()
                await asyncio.sleep(0.05)


def _part(name: str) -> list[str]:
    return [sys.executable, "-P", "-m", "cellwright_cli", name]


def _inherited(settings: Iterable[str] = ()) -> dict[str, str]:
    """The operator's variables that are this part's own settings, or that hold no credential."""
    own = {f"CELLWRIGHT_{name.upper()}" for name in settings}
    return {
        name: value
        for name, value in os.environ.items()
        if name in own or name in _HARMLESS or name.startswith(_HARMLESS_PREFIXES)
    }
