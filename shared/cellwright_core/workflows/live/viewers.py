"""Who may watch a session or take it over, and the links that let in someone with no account."""

from dataclasses import dataclass
from urllib.parse import urlencode

import aiohttp

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.authentication import load_caller
from cellwright_core.domains.live.service import announce
from cellwright_core.domains.live.tickets import Pass, live_url, read_pass
from cellwright_core.plane import Plane
from cellwright_core.workflows.routing.routes import Route, find_route
from cellwright_wire.errors import FORBIDDEN, NOT_FOUND
from cellwright_wire.ids import is_id
from cellwright_wire.live import Control, LinkOptions, LiveLink, NewLiveLink, Viewer
from cellwright_wire.scopes import Scope


@dataclass
class ViewerRoute(Route):
    """A route that tells the node who is looking."""

    viewer: Viewer

    async def connect(self, path: str, *, max_bytes: int) -> aiohttp.ClientWebSocketResponse:
        return await super().connect(self.as_viewer(path), max_bytes=max_bytes)

    async def control(self) -> Control:
        return await self._control("GET")

    async def change_control(self, *, take: bool) -> Control:
        if not self.viewer.may_control:
            self.caller.require(Scope.SESSIONS_CONTROL)
            raise FORBIDDEN("This link is for watching only.")
        control = await self._control("POST" if take else "DELETE")
        if control.handoff:
            await self.plane.db.write(announce, self.caller, control.handoff)
        return control

    async def _control(self, method: str) -> Control:
        return Control.model_validate_json(await self.call(method, self.as_viewer("/live/control")))

    def as_viewer(self, path: str) -> str:
        return f"{path}?{urlencode(self.viewer.model_dump())}"


async def admit_caller(plane: Plane, caller: Caller, session_id: str, *, takes_over: bool = False) -> ViewerRoute:
    viewer = Viewer(holder=caller.actor_id, by_link=False, may_control=Scope.SESSIONS_CONTROL in caller.scopes)
    return await _admit(plane, caller, session_id, viewer, takes_over=takes_over)


async def admit_ticket(plane: Plane, ticket: str, session_id: str, *, takes_over: bool = False) -> ViewerRoute:
    """A ticket is worth no more than its maker's key is now."""
    claims = read_pass(plane.signer, session_id, ticket)
    claims.require_fresh()
    caller = await load_caller(plane.db, plane.directory, claims.key_id)
    caller.require_in_force()
    caller.require(Scope.SESSIONS_CONTROL if claims.control else Scope.SESSIONS_READ)
    viewer = Viewer(holder=claims.link_id or "live_url", by_link=bool(claims.link_id), may_control=claims.control)
    return await _admit(plane, caller, session_id, viewer, takes_over=takes_over)


async def _admit(plane: Plane, caller: Caller, session_id: str, viewer: Viewer, *, takes_over: bool) -> ViewerRoute:
    """Watching wakes no session, or a forgotten tab would keep one from ever sleeping."""
    route = await find_route(plane, caller, session_id, wakes=takes_over and viewer.may_control)
    return ViewerRoute(**vars(route), viewer=viewer)


async def create_link(route: Route, options: LinkOptions, origin: str) -> NewLiveLink:
    route.caller.require(Scope.SESSIONS_READ)
    if options.control:
        route.caller.require(Scope.SESSIONS_CONTROL)
    link = LiveLink.model_validate_json(await route.call("POST", "/live/links", options))
    details = {"session_id": route.session_id, **options.model_dump()}
    await route.plane.db.write(record, route.caller, "live_link.created", link.id, details)
    claims = Pass(route.caller.key_id, link.expires_at.timestamp(), tuple(link.embed_origins), link.id, link.control)
    return NewLiveLink(**dict(link), url=live_url(route.plane.signer, origin, route.session_id, claims))


async def get_link(route: Route, link_id: str) -> LiveLink:
    return LiveLink.model_validate_json(await route.call("GET", _link_path(link_id)))


async def revoke_link(route: Route, link_id: str) -> LiveLink:
    link = LiveLink.model_validate_json(await route.call("DELETE", _link_path(link_id)))
    await route.plane.db.write(record, route.caller, "live_link.revoked", link.id, {"session_id": route.session_id})
    return link


def _link_path(link_id: str) -> str:
    if not is_id(link_id):
        raise NOT_FOUND("This session has no such live link.")
    return f"/live/links/{link_id}"
