"""Live view: the viewer's socket, taking over, and links for people with no account."""

from typing import Annotated, Any

from litestar import Router, WebSocket, delete, get, post, websocket
from litestar.di import NamedDependency, Provide
from litestar.params import FromPath, JSONBody, QueryParameter, SkipValidation

from cellwright_api.routes.sessions.files import Upload, pass_upload
from cellwright_api.web.access import (
    AnyRequest,
    Connection,
    IdempotencyKey,
    TheCaller,
    ThePlane,
    TheRoute,
    caller_of,
    needs,
    origin_of,
    plane_of,
)
from cellwright_api.web.relay import relay
from cellwright_core.workflows.live import viewers
from cellwright_core.workflows.live.viewers import ViewerRoute
from cellwright_core.workflows.routing.routes import find_route
from cellwright_wire.base import Listing
from cellwright_wire.live import KEEPALIVE, MAX_FRAME_BYTES, Control, LinkOptions, LiveLink, NewLiveLink
from cellwright_wire.results import File
from cellwright_wire.scopes import Scope

TheViewer = NamedDependency[SkipValidation[ViewerRoute]]


async def _admit(connection: Connection, session_id: str, ticket: str | None) -> ViewerRoute:
    takes_over = bool(connection.route_handler.opt.get("takes_over"))
    if ticket:
        return await viewers.admit_ticket(plane_of(connection), ticket, session_id, takes_over=takes_over)
    caller = await caller_of(connection)
    caller.require(connection.route_handler.opt["scope"])
    return await viewers.admit_caller(plane_of(connection), caller, session_id, takes_over=takes_over)


async def _viewer(
    request: AnyRequest,
    session_id: FromPath[str],
    ticket: Annotated[
        str | None, QueryParameter(description="The token of a live link, which stands in for an API key.")
    ] = None,
) -> ViewerRoute:
    return await _admit(request, session_id, ticket)


@websocket("/view", opt=needs(Scope.SESSIONS_READ))
async def view_socket(socket: WebSocket[Any, Any, Any], session_id: FromPath[str]) -> None:
    admission = _admit(socket, session_id, socket.query_params.get("ticket"))
    await relay(socket, admission, "/live/view", keepalive=KEEPALIVE, max_bytes=MAX_FRAME_BYTES)


@get("/control", opt=needs(Scope.SESSIONS_READ))
async def get_control(viewer: TheViewer) -> Control:
    """Whether a person has taken over."""
    return await viewer.control()


@post("/control", status_code=200, opt=needs(Scope.SESSIONS_CONTROL) | {"repeatable": True, "takes_over": True})
async def take_over(viewer: TheViewer) -> Control:
    """Pauses the agent, whose actions are refused with `human_in_control`, and lets the caller's sockets send input."""
    return await viewer.change_control(take=True)


@delete("/control", status_code=200, opt=needs(Scope.SESSIONS_CONTROL))
async def hand_back(viewer: TheViewer) -> Control:
    """Lets the agent go on. A key ends anyone's hand-off, and a link only its own."""
    return await viewer.change_control(take=False)


@post("/control/files", opt=needs(Scope.SESSIONS_CONTROL), request_max_body_size=None, operation_class=Upload)
async def add_chosen_file(viewer: TheViewer, request: AnyRequest, idempotency_key: IdempotencyKey = None) -> File:
    """Stores a file for the page's open file chooser. The socket's `files` message then gives it to the page."""
    return await pass_upload(viewer, viewer.as_viewer("/live/files"), request, idempotency_key)


@post("/live", opt=needs(Scope.SESSIONS_WRITE))
async def create_live_link(
    request: AnyRequest, route: TheRoute, data: JSONBody[LinkOptions | None] = None
) -> NewLiveLink:
    """A page where someone with no account can watch, or with `control` take over."""
    return await viewers.create_link(route, data or LinkOptions(), origin_of(request))


@get("/live", opt=needs(Scope.SESSIONS_READ))
async def list_live_links(plane: ThePlane, caller: TheCaller, session_id: FromPath[str]) -> Listing[LiveLink]:
    route = await find_route(plane, caller, session_id, wakes=False)
    return Listing[LiveLink].model_validate_json(await route.call("GET", "/live/links"))


@get("/live/{link_id:str}", opt=needs(Scope.SESSIONS_READ))
async def get_live_link(route: TheRoute, link_id: FromPath[str]) -> LiveLink:
    """It counts as activity, so the session stays open while you wait here for the person."""
    return await viewers.get_link(route, link_id)


@delete("/live/{link_id:str}", status_code=200, opt=needs(Scope.SESSIONS_WRITE))
async def revoke_live_link(route: TheRoute, link_id: FromPath[str]) -> LiveLink:
    """Closes its sockets, and ends its hand-off."""
    return await viewers.revoke_link(route, link_id)


ROUTES = [
    Router(
        "/v1/sessions/{session_id:str}",
        route_handlers=[
            *(view_socket, get_control, take_over, hand_back, add_chosen_file),
            *(create_live_link, list_live_links, get_live_link, revoke_live_link),
        ],
        dependencies={"viewer": Provide(_viewer)},
        tags=["live view"],
    )
]
