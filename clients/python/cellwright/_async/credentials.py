"""The vault. Values go in, and are never read back."""

from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright.paths import api_path
from cellwright_wire.credentials import Credential, CredentialChanges, CredentialOptions


class AsyncCredentials:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(
        self,
        name: str,
        *,
        origins: Sequence[str],
        fields: Mapping[str, str],
        require_approval: bool = False,
        allow_scripts: bool = False,
        key_ids: Sequence[str] = (),
    ) -> Credential:
        """`fields` are such as username, password and totp, which is an otpauth:// link or a base32 key."""
        rules = {"require_approval": require_approval, "allow_scripts": allow_scripts, "key_ids": key_ids}
        body = as_json(build(CredentialOptions, {"name": name, "origins": origins, "fields": fields, **rules}))
        return await self._transport.call(Credential, "POST", "/v1/credentials", json=body)

    def list(self) -> AsyncIterator[Credential]:
        return self._transport.pages(Credential, "/v1/credentials")

    async def get(self, name_or_id: str) -> Credential:
        return await self._transport.call(Credential, "GET", await self._path(name_or_id))

    async def update(self, name_or_id: str, **changes: Any) -> Credential:
        """`changes` are `CredentialChanges`. In `fields`, None removes one, and those left out stay."""
        body = build(CredentialChanges, changes).model_dump(mode="json", exclude_unset=True)
        return await self._transport.call(Credential, "PATCH", await self._path(name_or_id), json=body)

    async def delete(self, name_or_id: str) -> Credential:
        return await self._transport.call(Credential, "DELETE", await self._path(name_or_id))

    async def _path(self, name_or_id: str) -> str:
        if "/" in name_or_id:  # No router takes it as one part of a path.
            name_or_id = next(iter([found.id async for found in self.list() if found.name == name_or_id]), "-")
        return api_path("credentials", name_or_id)
