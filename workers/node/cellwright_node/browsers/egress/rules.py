"""One session's rules for the network. Every connection that its browser makes is dialled here."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from pathlib import Path

from cellwright_node.browsers.egress.dial import CONNECTION_FAILED, Stream, Upstream, dial
from cellwright_plumbing.addresses import BLOCKED, AddressRules
from cellwright_wire.errors import CellwrightError
from cellwright_wire.hosts import is_loopback_host, normalize_host
from cellwright_wire.policy import Policy, covers
from cellwright_wire.sessions import Proxy

_CONNECT_TIMEOUT_S = 20


@cache
def _trackers() -> frozenset[str]:
    hosts = Path(__file__).with_name("trackers.txt").read_text().splitlines()
    return frozenset(pattern for host in hosts if not host.startswith("#") for pattern in (host, f"*.{host}"))


@dataclass(frozen=True)
class Refusal:
    host: str
    port: int
    error: CellwrightError
    at: float
    """By `time.monotonic`."""


class EgressRules:
    def __init__(self, rules: AddressRules, policy: Policy, proxy: Proxy | None = None, used_bytes: int = 0) -> None:
        self.upstream = Upstream(proxy, rules) if proxy else None
        self.used_bytes = used_bytes
        self.refusals: deque[Refusal] = deque(maxlen=200)
        """The latest requests that went nowhere. The browser only sees a failure, so this is how we say why."""
        self.own_hosts: dict[str, Callable[[], Awaitable[Stream]]] = {}
        """Secret names that the node itself serves. What goes to one never leaves the node, and is not counted."""
        self.direct_host: str | None = None
        """The one of them that gets requests which name no host. A browser sends none such to its proxy."""
        self._rules = rules
        self._max_bytes = policy.max_bytes
        self._allowed = None if policy.allow_domains is None else frozenset(policy.allow_domains)
        self._blocked = frozenset(policy.block_domains)
        self._trackers = _trackers() if policy.block_trackers else frozenset()

    async def connect(self, host: str, port: int, *, plain_http: bool = False) -> Stream:
        """A connection to the host, or for plain HTTP, to an upstream proxy that forwards requests."""
        try:
            name = normalize_host(host)
        except ValueError as error:
            raise BLOCKED(f"{error}.") from None
        self.check_policy(name)
        try:
            async with asyncio.timeout(_CONNECT_TIMEOUT_S):
                if self.upstream is None:
                    return await dial(name, await self._rules.resolve(name, port), port)
                # The upstream resolves names. What is private by its spelling alone is still refused.
                with suppress(ValueError):
                    self._rules.check(name, port, [ip_address("127.0.0.1" if is_loopback_host(name) else name)])
                return await self.upstream.connect(name, port, plain_http=plain_http)
        except TimeoutError:
            raise CONNECTION_FAILED(f"{name}:{port} did not answer within {_CONNECT_TIMEOUT_S} s.") from None

    def spend(self, size: int) -> None:
        """Counts bytes that are about to pass. Raises if they would go past the session's cap."""
        if self._max_bytes is not None and self.used_bytes + size > self._max_bytes:
            self.used_bytes = self._max_bytes
            raise self._over_cap()
        self.used_bytes += size

    def note(self, host: str, port: int, error: CellwrightError) -> None:
        self.refusals.append(Refusal(host.strip("[]").lower().rstrip("."), port, error, time.monotonic()))

    def refusal_for(self, host: str, port: int, *, since: float) -> CellwrightError | None:
        matches = (r for r in reversed(self.refusals) if r.at >= since and (r.host, r.port) == (host.rstrip("."), port))
        return next((refusal.error for refusal in matches), None)

    def check_policy(self, host: str) -> None:
        """Raises `blocked` if the policy rules out this normalized host."""
        if self._max_bytes is not None and self.used_bytes >= self._max_bytes:
            raise self._over_cap()
        if covers(self._blocked, host):
            raise BLOCKED(f"{host} is in this session's block_domains.")
        if covers(self._trackers, host):
            raise BLOCKED(f"{host} is a tracker, and this session has block_trackers.")
        if self._allowed is not None and not covers(self._allowed, host):
            raise BLOCKED(f"{host} is not in this session's allow_domains.")

    def _over_cap(self) -> CellwrightError:
        return BLOCKED(f"This session has used its max_bytes of {self._max_bytes}.")
