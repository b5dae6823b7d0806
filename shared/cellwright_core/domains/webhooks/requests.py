"""One signed request to an endpoint, at an address that the egress rules have just allowed."""

import asyncio
import time
from collections.abc import Sequence

import aiohttp
from standardwebhooks import Webhook as WebhookSigner

from cellwright_core.domains.webhooks.settings import webhook_settings
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.outbound import checked_target, client_for
from cellwright_core.infra.settings import PlaneSettings
from cellwright_wire.errors import CellwrightError
from cellwright_wire.webhooks import DeliveryAttempt

_RESPONSE_BYTES = 1000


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
            async with (
                client_for(addresses) as http,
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
