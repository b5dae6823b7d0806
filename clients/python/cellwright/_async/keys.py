"""API keys."""

from collections.abc import AsyncIterator, Iterable, Mapping
from datetime import datetime
from typing import Any

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright.paths import api_path
from cellwright_wire.keys import ApiKey, KeyOptions, NewApiKey
from cellwright_wire.policy import Policy


class AsyncKeys:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(
        self,
        name: str,
        *,
        scopes: Iterable[str] | None = None,
        policy: Policy | Mapping[str, Any] | None = None,
        expires_at: datetime | None = None,
        max_requests_per_s: int | None = None,
    ) -> NewApiKey:
        """With an agent's scopes by default. Its `key` is shown this once."""
        bounds = {"policy": policy, "expires_at": expires_at, "max_requests_per_s": max_requests_per_s}
        body = as_json(build(KeyOptions, {"name": name, "scopes": scopes, **bounds}))
        return await self._transport.call(NewApiKey, "POST", "/v1/keys", json=body)

    def list(self) -> AsyncIterator[ApiKey]:
        return self._transport.pages(ApiKey, "/v1/keys")

    async def revoke(self, key_id: str) -> ApiKey:
        """Along with every key made from it."""
        return await self._transport.call(ApiKey, "DELETE", api_path("keys", key_id))
