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
        self._returned: dict[str, str] = {}
        """The last hand-off that `wait` gave for each link."""

    async def create(
        self,
        session_id: str,
        *,
        control: bool = False,
        expires_in_s: int | None = None,
        embed_origins: Sequence[str] = (),
        message: str | None = None,
    ) -> NewLiveLink:
        """Its `url` needs no account. With `control`, its holder can take over, and your key needs sessions:control."""
        given = {"control": control, "expires_in_s": expires_in_s, "embed_origins": embed_origins, "message": message}
        options = build(LinkOptions, given)
        return await self._transport.call(
            NewLiveLink, "POST", api_path("sessions", session_id, "live"), json=as_json(options)
        )

    async def list(self, session_id: str) -> Sequence[LiveLink]:
        return (await self._transport.call(Listing[LiveLink], "GET", api_path("sessions", session_id, "live"))).data

    async def revoke(self, session_id: str, link_id: str) -> LiveLink:
        return await self._transport.call(LiveLink, "DELETE", api_path("sessions", session_id, "live", link_id))

    async def wait(self, session_id: str, link_id: str, *, after: str | None = None) -> Handoff | None:
        """The next hand-off to end, by this link or any other way, or None if the link lapses first.

        `after` is the id of one that you know of. By default it is the last that this client was given.
        """
        known = after or self._returned.get(link_id)
        while True:
            link = await self._transport.call(LiveLink, "GET", api_path("sessions", session_id, "live", link_id))
            handoff = link.handoff if link.handoff and link.handoff.id != known else None
            if handoff and handoff.ended_at:
                self._returned[link_id] = handoff.id
                return handoff
            if handoff is None and link.status != "active":
                return None
            await sleep(_POLL_S)
