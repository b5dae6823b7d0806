"""Saved logins. A session uses one by `profile={"name": ...}`."""

import json
import os
from collections.abc import AsyncIterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from cellwright._async.transport import AsyncTransport
from cellwright_wire.profiles import Profile


def _path(profile: str) -> str:
    return f"/v1/profiles/{quote(profile, safe='').replace('.', '%2E')}"


class AsyncProfiles:
    """`profile` is a name or an id."""

    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    def list(self) -> AsyncIterator[Profile]:
        return self._transport.pages(Profile, "/v1/profiles")

    async def get(self, profile: str) -> Profile:
        return await self._transport.call(Profile, "GET", _path(profile))

    async def delete(self, profile: str) -> None:
        await self._transport.send("DELETE", _path(profile))

    async def import_state(
        self, profile: str, storage_state: str | Path | Mapping[str, Any], *, merge: bool = False
    ) -> Profile:
        """From a Playwright `storage_state`, or the path of its file. `merge` keeps what that does not replace."""
        file = json.dumps(storage_state) if isinstance(storage_state, Mapping) else Path(storage_state).read_bytes()
        sent = {"content": file, "params": {"merge": merge}, "headers": {"Content-Type": "application/json"}}
        return await self._transport.call(Profile, "PUT", f"{_path(profile)}/storage_state", **sent)

    async def export_state(self, profile: str, path: str | Path | None = None) -> dict[str, Any]:
        """As a Playwright `storage_state`. It needs the profiles:export scope. Only you can read the file."""
        file = (await self._transport.send("GET", f"{_path(profile)}/storage_state")).content
        if path is not None:
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as saved:
                saved.write(file)
        state: dict[str, Any] = json.loads(file)
        return state
