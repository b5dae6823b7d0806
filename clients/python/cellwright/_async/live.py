"""Links that let a person watch a session, or take it over."""

from collections.abc import Sequence

from cellwright._async.transport import AsyncTransport, as_json, build
from cellwright._async_io import sleep
from cellwright.paths import api_path
from cellwright_wire.base import Listing
from cellwright_wire.live import Handoff, LinkOptions, LiveLink, NewLiveLink

_POLL_S = 0.5


class AsyncLiveLinks:
    def __init__(self, transport: AsyncTransport) -> None:
        self._transport = transport

    async def create(
        self,
        session_id: str,
        *,
        control: bool = False,
        expires_in_s: int | None = None,
        embed_origins: Sequence[str] = (),
    ) -> NewLiveLink:
        """Its `url` needs no account. With `control`, its holder can take over, and your key needs sessions:control."""
        options = build(LinkOptions, {"control": control, "expires_in_s": expires_in_s, "embed_origins": embed_origins})
        return await self._transport.call(
            NewLiveLink, "POST", api_path("sessions", session_id, "live"), json=as_json(options)
        )

    async def list(self, session_id: str) -> Sequence[LiveLink]:
        return (await self._transport.call(Listing[LiveLink], "GET", api_path("sessions", session_id, "live"))).data

    async def revoke(self, session_id: str, link_id: str) -> LiveLink:
        return await self._transport.call(LiveLink, "DELETE", api_path("sessions", session_id, "live", link_id))

    async def wait(self, session_id: str, link_id: str) -> Handoff | None:
        """Returns once someone has taken over by this link and has stopped, or None if it lapses unused."""
        while True:
            link = await self._transport.call(LiveLink, "GET", api_path("sessions", session_id, "live", link_id))
            if link.handoff.ended_at if link.handoff else link.status != "active":
                return link.handoff
            await sleep(_POLL_S)
