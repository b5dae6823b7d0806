"""A node's settings, from `CELLWRIGHT_*` variables. Its id, mode, region and pool size come with its credential."""

import os
from functools import cached_property
from pathlib import Path

import psutil
from pydantic import Field, SecretStr

from cellwright_node.browsers.runtimes.settings import RuntimeSettings
from cellwright_protocol.nodes import NodeBinding, NodeCredential


class NodeSettings(RuntimeSettings):
    node_credential: SecretStr = Field(
        description="The credential that `cellwright admin node-credential` printed for this node."
    )
    plane_urls: list[str] = Field(
        min_length=1,
        description="Where the node sends its heartbeats: the load balancer's URL, or that of each replica.",
    )
    node_listen: str | None = Field(
        None, description="The URL that the node listens on. Default: the endpoint in its credential."
    )
    tls_cert: Path | None = Field(None, description="The certificate file, for listening on https.")
    tls_key: Path | None = Field(None, description="The private key file of that certificate.")
    allow_insecure_transport: bool = Field(
        False, description="Allow plain HTTP between services off loopback, which is otherwise refused. It is logged."
    )

    allow_egress: list[str] = Field(
        [], description='Private hosts or networks that pages may reach, such as `["wiki.corp:8080"]`.'
    )
    closed_ports: list[int] = Field(
        [], description="Ports of Cellwright's own, which stay closed even if CELLWRIGHT_ALLOW_EGRESS covers them."
    )
    allow_upstream_proxy: bool | None = Field(
        None, description="Whether a session may name a proxy of its own. Default: on in self mode, off in hosted mode."
    )
    trust_cdp: bool = Field(
        False, description="Allow raw CDP, WebDriver and extensions although browsers are not sealed, in self mode."
    )
    warm_full: int = Field(0, ge=0, description="How many full browsers to keep ready, whatever the demand.")

    reserved_cpus: float = Field(
        0.5, ge=0, description="Cores that are kept for the host and the node itself when capacity is worked out."
    )
    reserved_memory_mb: int = Field(
        1024, ge=0, description="Memory that is kept for the host and the node itself when capacity is worked out."
    )
    session_cpus: float = Field(0.05, gt=0, description="The cores that a session is expected to use, on average.")
    session_memory_mb: int = Field(400, gt=0, description="The memory that a session is expected to use.")
    max_warm: int = Field(32, ge=0, description="The most browsers that are started ahead of a burst.")
    remember_bursts_s: float = Field(600, gt=0, description="How long the pool stays ready for a burst like the last.")
    recording_max_mb: int = Field(
        256, ge=1, description="The largest size of one recording, not counting its downloads."
    )
    min_free_disk_mb: int = Field(
        256,
        ge=0,
        description="With less free disk than this, the node refuses recorded sessions as `cannot_record`, and "
        "another node is tried.",
    )
    log_level: str = Field("info", description="The lowest level that is logged.")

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
