"""A node's settings, from `CELLWRIGHT_*` variables. Its id, mode, region and pool size come with its credential."""

import os
import sys
from functools import cached_property
from pathlib import Path

import psutil
from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from cellwright_protocol.nodes import NodeBinding, NodeCredential

DEFAULT_CELL_IMAGE = "cellwright-cell:latest"


class RuntimeSettings(BaseSettings):
    """How browsers are run. These are enough to try a host before it has a node."""

    model_config = SettingsConfigDict(env_prefix="CELLWRIGHT_", env_ignore_empty=True, hide_input_in_errors=True)

    node_dir: Path = Field(Path("/var/lib/cellwright/node"), description="Journals, browsers' files and the spool.")
    socket_dir: Path = Field(Path("/run/cellwright"), description="Keep it short: a socket's path has 107 bytes.")

    browser_path: Path | None = None
    headful: bool = False
    unsealed: bool = False
    cell_image: str = DEFAULT_CELL_IMAGE
    allow_no_apparmor: bool = False
    cell_memory_mb: int = Field(2048, ge=256)
    cell_cpus: float = Field(2, gt=0)
    cell_pids: int = Field(2048, ge=128)

    @property
    def why_unsealed(self) -> str | None:
        """Why the process runtime cannot seal its browsers, or None if it does."""
        if sys.platform != "linux":
            return "only Linux can seal a browser"
        if self.headful:
            return "a browser with a window cannot be sealed"
        return "--unsealed was given" if self.unsealed else None


class NodeSettings(RuntimeSettings):
    node_credential: SecretStr
    plane_urls: list[str] = Field(min_length=1, description="The load balancer, or each replica.")
    node_listen: str | None = Field(None, description="Default: the endpoint in the credential.")
    tls_cert: Path | None = None
    tls_key: Path | None = None
    allow_insecure_transport: bool = False

    allow_egress: list[str] = []
    closed_ports: list[int] = []
    allow_upstream_proxy: bool | None = Field(None, description="Default: on in self mode, off in hosted mode.")
    trust_cdp: bool = False

    reserved_cpus: float = Field(0.5, ge=0, description="Kept for the host and the node itself.")
    reserved_memory_mb: int = Field(1024, ge=0)
    session_cpus: float = Field(0.05, gt=0, description="What a session is expected to use, on average.")
    session_memory_mb: int = Field(400, gt=0)
    recording_max_mb: int = Field(256, ge=1)
    min_free_disk_mb: int = Field(256, ge=0)
    log_level: str = "info"

    @cached_property
    def credential(self) -> NodeCredential:
        return NodeCredential.parse(self.node_credential.get_secret_value())

    @cached_property
    def binding(self) -> NodeBinding:
        return self.credential.binding

    @cached_property
    def capacity(self) -> int:
        by_cpu = ((os.cpu_count() or 1) - self.reserved_cpus) / self.session_cpus
        by_memory = (psutil.virtual_memory().total / 2**20 - self.reserved_memory_mb) / self.session_memory_mb
        return self.binding.capacity or max(1, int(min(by_cpu, by_memory)))

    @property
    def drain_file(self) -> Path:
        return self.node_dir / "draining"

    @property
    def upstream_proxy_allowed(self) -> bool:
        return self.binding.mode == "self" if self.allow_upstream_proxy is None else self.allow_upstream_proxy
