"""Which addresses the platform may dial on a tenant's behalf. Browsers and webhooks both go by it."""

import asyncio
import ipaddress
import socket
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network
from typing import Self
from urllib.parse import urlsplit

from cellwright_wire.errors import ErrorCode
from cellwright_wire.hosts import is_loopback_host, normalize_host

BLOCKED = ErrorCode("blocked", 403)
NAME_NOT_RESOLVED = ErrorCode("name_not_resolved", 422)

Address = IPv4Address | IPv6Address

# From the IANA special-purpose registries. The first match wins.
_RANGES = [
    (ip_network(network), reason)
    for reason, networks in {
        "loopback": ["127.0.0.0/8", "::1/128"],
        "unspecified": ["0.0.0.0/8", "::/128"],
        "private": ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "fc00::/7", "fec0::/10"],
        "link-local": ["169.254.0.0/16", "fe80::/10"],
        "carrier-grade NAT": ["100.64.0.0/10"],
        "multicast": ["224.0.0.0/4", "ff00::/8"],
        "IPv4 inside IPv6": ["::/96", "::ffff:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48", "2001::/32", "2002::/16"],
        "cloud platform": ["168.63.129.16/32"],
        "reserved": [
            *["192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24"],
            *["240.0.0.0/4", "2001::/23", "2001:db8::/32", "3fff::/20", "::/3", "4000::/2", "8000::/1"],
        ],
    }.items()
    for network in networks
]


def classify(address: Address) -> str | None:
    """Why the address is not public, or None if it is."""
    return next((reason for network, reason in _RANGES if address in network), None)


@dataclass(frozen=True)
class AllowedTarget:
    """A private target that the operator opened: a name, an address or a network, on one port or all."""

    host: str | IPv4Network | IPv6Network
    port: int | None

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.strip()
        try:
            return cls(ip_network(text, strict=False), None)
        except ValueError:
            parts = urlsplit(text if "://" in text else f"//{text}")
        host = normalize_host(parts.hostname or "")
        try:
            return cls(ip_network(host), parts.port)
        except ValueError:
            return cls(host, parts.port)

    def covers(self, host: str, address: Address, port: int) -> bool:
        if self.port not in (None, port):
            return False
        if self.host == "localhost":
            # By spelling too, or any public name that resolved to loopback would be let in.
            return is_loopback_host(host) and address.is_loopback
        return host == self.host if isinstance(self.host, str) else address in self.host


class AddressRules:
    def __init__(self, allowed: Iterable[str], closed_ports: Collection[int]) -> None:
        """`closed_ports` are the platform's own. It may change later, and is read at every check."""
        self._allowed = [AllowedTarget.parse(target) for target in allowed]
        self._closed_ports = closed_ports

    def check(self, host: str, port: int, addresses: Iterable[Address]) -> None:
        """Raises `blocked` unless every one of the host's addresses may be dialled."""
        for address in addresses:
            reason = classify(address)
            if reason is None:
                continue
            if not any(target.covers(host, address, port) for target in self._allowed):
                name = (
                    "localhost" if is_loopback_host(host) else f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
                )
                raise BLOCKED(
                    f"{host} is not a public address ({reason}). The operator can open it with --allow-egress {name}."
                )
            if port in self._closed_ports:
                raise BLOCKED(f"Port {port} on {host} belongs to Cellwright itself, and --allow-egress cannot open it.")

    async def resolve(self, host: str, port: int) -> list[Address]:
        """The checked addresses of a normalized host. Dial these, never the name, which may resolve anew."""
        addresses = await _look_up(host, port)
        self.check(host, port, addresses)
        return addresses


async def _look_up(host: str, port: int) -> list[Address]:
    try:
        return [ipaddress.ip_address(host)]
    except ValueError:
        if is_loopback_host(host):  # RFC 6761: these names never go to DNS.
            return [IPv4Address("127.0.0.1"), IPv6Address("::1")]
    try:
        answers = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except socket.gaierror:
        raise NAME_NOT_RESOLVED(f"The name {host} does not resolve. Check its spelling.") from None
    return list(dict.fromkeys(ipaddress.ip_address(answer[4][0]) for answer in answers))


_USUAL_PORTS = {"http": 80, "https": 443, "redis": 6379, "postgres": 5432, "postgresql": 5432}


def local_ports(urls: Iterable[str]) -> set[int]:
    """The ports that these URLs name on this machine."""
    servers = (urlsplit(url) for url in urls)
    here = (s for s in servers if s.hostname in ("0.0.0.0", "::") or is_loopback_host(s.hostname or ""))
    return {port for server in here if (port := server.port or _USUAL_PORTS.get(server.scheme))}
