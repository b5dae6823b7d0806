"""A node's settings, from `CELLWRIGHT_*` variables. Its id, mode, region and pool size come with its credential."""

import os
from functools import cached_property
from pathlib import Path

import psutil
from pydantic import Field, SecretStr

from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_protocol.nodes import NodeBinding, NodeCredential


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
    warm_full: int = Field(0, ge=0, description="Full browsers to keep ready, whatever the demand.")

    reserved_cpus: float = Field(0.5, ge=0, description="Kept for the host and the node itself.")
    reserved_memory_mb: int = Field(1024, ge=0)
    session_cpus: float = Field(0.05, gt=0, description="What a session is expected to use, on average.")
    session_memory_mb: int = Field(400, gt=0)
    max_warm: int = Field(32, ge=0, description="The most browsers that are started ahead of a burst.")
    remember_bursts_s: float = Field(600, gt=0, description="How long the pool stays ready for a burst like the last.")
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


def memory_load(settings: NodeSettings) -> float:
    """The share of the host's memory that is in use, counted so that at 1 another session would not fit."""
    memory = psutil.virtual_memory()
    return float(1 - (memory.available - settings.session_memory_mb * 2**20) / memory.total)


def spare_browsers(settings: NodeSettings) -> int:
    """How many more sessions the free memory would hold. It is negative once the reserve is being used."""
    spare_mb = psutil.virtual_memory().available / 2**20 - settings.reserved_memory_mb
    return int(spare_mb // settings.session_memory_mb)
