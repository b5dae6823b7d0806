"""Saved logins. A session uses one by `profile={"name": ...}`."""

import json
import os
import re
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any

from cellwright._async.transport import AsyncTransport
from cellwright.paths import api_path
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.profiles import ImportedProfile, Profile


class AsyncProfiles:
    """`profile` is a name or an id."""

    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    def list(self) -> AsyncIterator[Profile]:
        return self._transport.pages(Profile, "/v1/profiles")

    async def create(self, name: str) -> Profile:
        """An empty profile, or the one that has this name already."""
        return await self._transport.call(Profile, "POST", "/v1/profiles", json={"name": name})

    async def get(self, profile: str) -> Profile:
        return await self._transport.call(Profile, "GET", await self._path(profile))

    async def delete(self, profile: str) -> None:
        await self._transport.send("DELETE", await self._path(profile))

    async def import_state(
        self, profile: str, storage_state: str | Path | Mapping[str, Any], *, merge: bool = False
    ) -> ImportedProfile:
        """From a Playwright `storage_state`, or the path of one or of a cookie file. `merge` keeps what that lacks."""
        file = json.dumps(storage_state) if isinstance(storage_state, Mapping) else Path(storage_state).read_bytes()
        sent = {"content": file, "params": {"merge": merge}, "headers": {"Content-Type": "application/json"}}
        address = await self._path(profile, create=True)
        return await self._transport.call(ImportedProfile, "PUT", f"{address}/storage_state", **sent)

    async def export_state(self, profile: str, path: str | Path | None = None) -> dict[str, Any]:
        """As a Playwright `storage_state`. It needs the profiles:export scope. Only you can read the file."""
        address = await self._path(profile)
        file = (await self._transport.send("GET", f"{address}/storage_state")).content
        if path is not None:
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as saved:
                saved.write(file)
        state: dict[str, Any] = json.loads(file)
        return state

    async def _path(self, profile: str, *, create: bool = False) -> str:
        """Servers and proxies rewrite slashes, dots and percent signs in a path, so other names go by their id."""
        if re.fullmatch(r"[A-Za-z0-9_-]+", profile):
            return api_path("profiles", profile)
        if create:
            return api_path("profiles", (await self.create(profile)).id)
        async for found in self._transport.pages(Profile, "/v1/profiles", {"name": profile or " "}):
            return api_path("profiles", found.id)
        raise NOT_FOUND(f"There is no profile {profile!r} in this workspace.")
