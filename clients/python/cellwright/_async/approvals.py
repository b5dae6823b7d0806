"""Actions that are held until a person decides."""

import math
import time
from collections.abc import AsyncIterator

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright.paths import api_path
from cellwright_wire.approvals import MAX_WAIT_S, Approval, ApprovalStatus, Decision


class AsyncApprovals:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    def list(self, *, status: ApprovalStatus | None = None, session_id: str | None = None) -> AsyncIterator[Approval]:
        wanted = {name: value for name, value in {"status": status, "session_id": session_id}.items() if value}
        return self._transport.pages(Approval, "/v1/approvals", wanted)

    async def get(self, approval_id: str) -> Approval:
        return await self.wait(approval_id, timeout_s=0)

    async def wait(self, approval_id: str, *, timeout_s: float = math.inf) -> Approval:
        """Returns once it is no longer pending, or the time is up. If it was approved, `step` says what it did."""
        deadline = time.monotonic() + timeout_s
        while True:
            params = {"wait_s": round(max(0, min(MAX_WAIT_S, deadline - time.monotonic())), 3)}
            approval = await self._transport.call(Approval, "GET", api_path("approvals", approval_id), params=params)
            if approval.status != "pending" or time.monotonic() >= deadline:
                return approval

    async def screenshot(self, approval_id: str) -> bytes:
        """A JPEG of the page as it was when the action was held."""
        return (await self._transport.send("GET", api_path("approvals", approval_id, "screenshot"))).content

    async def approve(self, approval_id: str, note: str | None = None) -> Approval:
        """Runs the held action, once."""
        return await self._decide(approval_id, "approve", note)

    async def deny(self, approval_id: str, note: str | None = None) -> Approval:
        return await self._decide(approval_id, "deny", note)

    async def _decide(self, approval_id: str, verdict: str, note: str | None) -> Approval:
        body = as_json(build(Decision, {"note": note}))
        return await self._transport.call(Approval, "POST", api_path("approvals", approval_id, verdict), json=body)
