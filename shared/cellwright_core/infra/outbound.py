"""Requests to a URL that a tenant chose, at an address that the egress rules have just allowed."""

import socket
from collections.abc import Sequence

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from cellwright_core.infra.settings import PlaneSettings
from cellwright_plumbing.addresses import Address, AddressRules
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.hosts import normalize_host


class _Checked(AbstractResolver):
    """Gives aiohttp the addresses that were checked, where a second look-up could give others."""

    def __init__(self, addresses: Sequence[Address]) -> None:
        self._addresses = addresses

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=str(address),
                port=port,
                family=socket.AF_INET if address.version == 4 else socket.AF_INET6,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in self._addresses
        ]

    async def close(self) -> None:
        pass


async def checked_target(settings: PlaneSettings, url: str) -> tuple[URL, list[Address]]:
    """The host is taken from the very URL object that is requested, so that no two parsers can disagree."""
    try:
        target = URL(url)
        host = normalize_host(target.raw_host or "")
    except ValueError as error:
        raise INVALID_REQUEST(f"url: {error}") from None
    rules = AddressRules(settings.allow_egress, settings.closed_ports)
    return target, await rules.resolve(host, target.port or 0)


def client_for(addresses: Sequence[Address]) -> aiohttp.ClientSession:
    """It dials these addresses and no other. Its requests must not follow redirects."""
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(resolver=_Checked(addresses)), auto_decompress=False)
