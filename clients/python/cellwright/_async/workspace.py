"""The key's own workspace."""

from collections.abc import Mapping
from typing import Any

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright_wire.policy import Policy
from cellwright_wire.teams import WorkspaceChanges, WorkspaceInfo


class AsyncWorkspace:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def get(self) -> WorkspaceInfo:
        return await self._transport.call(WorkspaceInfo, "GET", "/v1/workspace")

    async def update(
        self,
        *,
        name: str | None = None,
        policy: Policy | Mapping[str, Any] | None = None,
        expected: WorkspaceInfo | None = None,
    ) -> WorkspaceInfo:
        """`policy` replaces the whole policy, and bounds every session that is created from now on.

        With `expected`, which is what `get` gave, it raises `stale_copy` if someone has changed that since.
        """
        body = as_json(build(WorkspaceChanges, {"name": name, "policy": policy}))
        body |= {"expected": expected.model_dump(mode="json", include={"name", "policy"})} if expected else {}
        return await self._transport.call(WorkspaceInfo, "PATCH", "/v1/workspace", json=body)
