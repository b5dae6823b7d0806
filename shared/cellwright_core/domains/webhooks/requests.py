"""One signed request to an endpoint, at an address that the egress rules have just allowed."""

import asyncio
import socket
import time
from collections.abc import Sequence

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from standardwebhooks import Webhook as WebhookSigner
from yarl import URL

from cellwright_core.domains.webhooks.settings import webhook_settings
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.settings import PlaneSettings
from cellwright_plumbing.addresses import Address, AddressRules
from cellwright_wire.errors import INVALID_REQUEST, CellwrightError
from cellwright_wire.hosts import normalize_host
from cellwright_wire.webhooks import DeliveryAttempt

_RESPONSE_BYTES = 1000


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


async def send(settings: PlaneSettings, url: str, secrets: Sequence[str], event_id: str, body: str) -> DeliveryAttempt:
    attempt, started = DeliveryAttempt(at=now(), duration_ms=0), time.monotonic()
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Cellwright-Webhooks",
        "Accept-Encoding": "identity",
        "webhook-id": event_id,
        "webhook-timestamp": str(int(attempt.at.timestamp())),
        "webhook-signature": " ".join(WebhookSigner(secret).sign(event_id, attempt.at, body) for secret in secrets),
    }
    timeout_s = webhook_settings().webhook_timeout_s
    try:
        async with asyncio.timeout(timeout_s):
            target, addresses = await checked_target(settings, url)
            connector = aiohttp.TCPConnector(resolver=_Checked(addresses))
            async with (
                aiohttp.ClientSession(connector=connector, auto_decompress=False) as http,
                http.post(target, data=body.encode(), headers=headers, allow_redirects=False) as response,
            ):
                attempt.status = response.status
                start = await response.content.read(_RESPONSE_BYTES)
                attempt.response = start.decode(errors="replace").replace("\0", "")
    except TimeoutError:
        attempt.error = f"No answer within {timeout_s:g} s."
    except CellwrightError as refusal:
        attempt.error = str(refusal)
    except (aiohttp.ClientError, OSError, ValueError) as error:
        attempt.error = _explain(error)
    attempt.duration_ms = round((time.monotonic() - started) * 1000)
    return attempt


def _explain(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        reason = getattr(error.certificate_error, "verify_message", "it could not be verified")
        return f"The receiver's certificate is not trusted: {reason}."
    if isinstance(error, aiohttp.ClientSSLError):
        return "No secure connection could be made. Check that the receiver serves HTTPS on this port."
    if isinstance(error, aiohttp.ClientConnectorError):
        return f"Could not connect to {error.host} on port {error.port}. Check that the receiver is running."
    if isinstance(error, aiohttp.ClientConnectionError | OSError):
        return "The receiver closed the connection before it had answered."
    return "The receiver's answer was not valid HTTP."
