"""What a session may do. Workspaces, keys and callers each state a policy, and the tightest of them holds."""

from collections.abc import Collection
from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints

from cellwright_wire.base import Name, Request
from cellwright_wire.hosts import normalize_host

DEFAULT_MAX_DURATION_S = 3600
DEFAULT_IDLE_TIMEOUT_S = 300
MAX_DURATION_S = 86_400
MAX_DOMAINS = 10_000

Approvals = Literal["none", "destructive", "all"]
ResourceType = Literal["image", "media", "font", "stylesheet", "script"]


def _normalize_pattern(text: str) -> str:
    parts = urlsplit(text if "://" in text else f"//{text}")
    if parts.port is not None or parts.path not in ("", "/", "/*") or parts.query or parts.username:
        raise ValueError(f"{text!r} has more than a domain, and a rule covers every port and path of its domain")
    host = parts.hostname or ""
    return "*." + normalize_host(host[2:]) if host.startswith("*.") else normalize_host(host)


DomainPattern = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=300), AfterValidator(_normalize_pattern)
]


def covers(patterns: Collection[str], host: str) -> bool:
    """`example.com` covers that host alone, and `*.example.com` every host below it. `host` may be a pattern too."""
    labels = host.split(".")
    return host in patterns or any("*." + ".".join(labels[n:]) in patterns for n in range(1, len(labels)))


class Policy(Request):
    allow_domains: list[DomainPattern] | None = Field(None, max_length=MAX_DOMAINS)
    block_domains: list[DomainPattern] = Field([], max_length=3 * MAX_DOMAINS)
    block_resources: list[ResourceType] = []
    block_trackers: bool = False
    max_bytes: int | None = Field(None, ge=1, le=2**53)
    max_duration_s: int | None = Field(None, ge=1, le=MAX_DURATION_S)
    idle_timeout_s: int | None = Field(None, ge=1, le=MAX_DURATION_S)
    max_pages: int | None = Field(None, ge=1, le=1000)
    max_actions: int | None = Field(None, ge=1, le=2**31 - 1)
    approvals: Approvals = "none"
    approval_patterns: list[Name] = Field([], max_length=1000)

    @property
    def needs_approvals(self) -> bool:
        return self.approvals != "none" or bool(self.approval_patterns)

    def tightened_by(self, other: "Policy") -> "Policy":
        """The policy that allows only what both allow."""
        return Policy.model_construct(
            allow_domains=_common_domains(self.allow_domains, other.allow_domains),
            block_domains=sorted({*self.block_domains, *other.block_domains}),
            block_resources=sorted({*self.block_resources, *other.block_resources}),
            block_trackers=self.block_trackers or other.block_trackers,
            max_bytes=_least(self.max_bytes, other.max_bytes),
            max_duration_s=_least(self.max_duration_s, other.max_duration_s),
            idle_timeout_s=_least(self.idle_timeout_s, other.idle_timeout_s),
            max_pages=_least(self.max_pages, other.max_pages),
            max_actions=_least(self.max_actions, other.max_actions),
            approvals=max(self.approvals, other.approvals, key=get_args(Approvals).index),
            approval_patterns=sorted({*self.approval_patterns, *other.approval_patterns}),
        )


def _least(first: int | None, second: int | None) -> int | None:
    return min((limit for limit in (first, second) if limit is not None), default=None)


def _common_domains(first: list[str] | None, second: list[str] | None) -> list[str] | None:
    if first is None or second is None:
        return second if first is None else first
    ours, theirs = set(first), set(second)
    return sorted({p for p in ours if covers(theirs, p)} | {p for p in theirs if covers(ours, p)})
