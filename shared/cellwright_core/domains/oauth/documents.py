"""Client ID metadata documents: a client whose id is an https URL describes itself there."""

import asyncio
import re
from collections.abc import Mapping
from urllib.parse import unquote, urlsplit

import aiohttp
from authlib.oauth2.rfc6749 import OAuth2Error
from pydantic import ValidationError
from redis.asyncio import Redis

from cellwright_core.domains.accounts.throttle import spend
from cellwright_core.domains.keys.repository import digest_of
from cellwright_core.domains.oauth.clients import Client, ClientMetadata, client_from, is_plain_url
from cellwright_core.infra.outbound import checked_target, client_for
from cellwright_core.infra.settings import PlaneSettings
from cellwright_plumbing.tokens import Signer
from cellwright_wire.errors import CellwrightError, ErrorCode

INVALID_CLIENT = ErrorCode("invalid_client", 400)

_MAX_BYTES = 16 * 1024
_TIMEOUT_S = 5
_MAX_CACHED_S = 3600
_FETCHES = 100  # For one person, in the throttle's window.


class _Document(ClientMetadata):
    client_id: str
    client_name: str
    client_secret: str | None = None
    token_endpoint_auth_methods_supported: list[str] | None = None


def names_a_document(client_id: str) -> bool:
    return client_id.startswith("https://")


async def fetch_client(settings: PlaneSettings, redis: Redis, signer: Signer, url: str, user_id: str) -> Client:
    """Only for a person who is signed in, so that no stranger can have us make requests."""
    path = urlsplit(url).path if len(url) <= 2000 and is_plain_url(url) else ""
    if not path.strip("/") or {".", ".."} & {*unquote(path).split("/")}:
        raise INVALID_CLIENT("The client's id must be an https URL with a path, and no login, fragment or dot segment.")
    cache_key = f"cw:oauth:document:{digest_of(url)}"
    if cached := await redis.get(cache_key):
        return _read(url, cached)
    await spend(redis, signer, {f"client documents {user_id}": _FETCHES})
    body, fresh_s = await _download(settings, url)
    client = _read(url, body)
    if fresh_s > 0:
        await redis.set(cache_key, body, ex=fresh_s)
    return client


async def _download(settings: PlaneSettings, url: str) -> tuple[bytes, int]:
    headers = {"Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "Cellwright-OAuth"}
    try:
        async with asyncio.timeout(_TIMEOUT_S):
            target, addresses = await checked_target(settings, url)
            async with client_for(addresses) as http, http.get(target, headers=headers, allow_redirects=False) as reply:
                body = b""
                while reply.status == 200 and len(body) <= _MAX_BYTES and (part := await reply.content.read(4096)):
                    body += part
    except TimeoutError:
        raise _unusable(f"it did not arrive within {_TIMEOUT_S} s.") from None
    except CellwrightError as refusal:
        raise _unusable(refusal.detail) from None
    except (aiohttp.ClientError, OSError, ValueError):
        raise _unusable("no secure connection could be made to its host.") from None
    if reply.status != 200:
        raise _unusable(f"its host answered {reply.status}.")
    if len(body) > _MAX_BYTES:
        raise _unusable(f"it is larger than {_MAX_BYTES // 1024} KiB.")
    return body, _freshness_s(reply.headers)


def _freshness_s(headers: Mapping[str, str]) -> int:
    control, age = headers.get("Cache-Control", "").lower(), re.fullmatch(r"[0-9]{1,9}", headers.get("Age", ""))
    if re.search(r"no-store|no-cache|private", control) or not (most := re.search(r"max-age=([0-9]{1,9})", control)):
        return 0
    return min(int(most[1]) - (int(age[0]) if age else 0), _MAX_CACHED_S)


def _read(url: str, body: bytes | str) -> Client:
    try:
        document = _Document.model_validate_json(body)
        client = client_from(url, document)
    except ValidationError:
        raise _unusable("it is not a JSON object with client_id, client_name and redirect_uris.") from None
    except OAuth2Error as error:
        raise _unusable(error.description) from None
    if document.client_id != url:
        raise _unusable("its client_id is not its own URL.")
    methods = [document.token_endpoint_auth_method or "none", *(document.token_endpoint_auth_methods_supported or ())]
    if "none" not in methods or document.client_secret is not None:
        raise _unusable("it must allow the token_endpoint_auth_method none, and hold no secret.")
    return client


def _unusable(reason: str) -> CellwrightError:
    return INVALID_CLIENT(f"The client's metadata document cannot be used: {reason}")
