"""Live view: links, taking over, and the viewers' sockets."""

from aiohttp import web

from cellwright_node.server.routes.context import serving, session_of
from cellwright_node.server.routes.files import receive_upload
from cellwright_node.session.live_control import Controls
from cellwright_node.session.live_viewer import ViewerSocket
from cellwright_plumbing.transport import json_reply, read_body
from cellwright_wire.base import Listing
from cellwright_wire.errors import FORBIDDEN, RATE_LIMITED
from cellwright_wire.live import MAX_TEXT_CHARS, Control, HelpNotice, LinkOptions, Viewer

routes = web.RouteTableDef()

MAX_VIEWERS = 32


def _quietly(request: web.Request) -> Controls:
    """For calls that are no activity: watching must not keep a forgotten session open."""
    return session_of(request).services().live.controls


def _admit(request: web.Request) -> tuple[Controls, Viewer]:
    controls, viewer = _quietly(request), Viewer.model_validate(dict(request.query))
    controls.admit(viewer)
    return controls, viewer


@routes.post("/sessions/{id}/live/links")
async def add_link(request: web.Request) -> web.Response:
    options = await read_body(request, LinkOptions)
    with serving(request) as session:
        return json_reply(session.live.controls.add_link(options))


@routes.get("/sessions/{id}/live/links")
async def list_links(request: web.Request) -> web.Response:
    return json_reply(Listing(data=_quietly(request).links()))


@routes.get("/sessions/{id}/live/links/{link}")
async def get_link(request: web.Request) -> web.Response:
    with serving(request) as session:
        return json_reply(session.live.controls.link(request.match_info["link"]))


@routes.delete("/sessions/{id}/live/links/{link}")
async def revoke_link(request: web.Request) -> web.Response:
    return json_reply(_quietly(request).revoke(request.match_info["link"]))


@routes.get("/sessions/{id}/live/control")
async def get_control(request: web.Request) -> web.Response:
    return json_reply(Control(handoff=_admit(request)[0].current))


@routes.post("/sessions/{id}/live/control")
async def take_over(request: web.Request) -> web.Response:
    with serving(request) as session:
        return json_reply(Control(handoff=await session.live.take_over(_admit(request)[1])))


@routes.post("/sessions/{id}/live/files")
async def add_chosen_file(request: web.Request) -> web.Response:
    with serving(request) as session:
        controls, viewer = _admit(request)
        if not controls.holds(viewer):
            raise FORBIDDEN("Only whoever has taken over can give the page a file.")
        chosen = session.live.prompts.require_chooser()
        file = await receive_upload(request, session)
        if file.id not in chosen:
            chosen.append(file.id)
        return json_reply(file)


@routes.put("/sessions/{id}/live/help")
async def note_help(request: web.Request) -> web.Response:
    notice = await read_body(request, HelpNotice)
    with serving(request) as session:
        session.live.controls.note_help(notice.request)
        return web.Response(status=204)


@routes.delete("/sessions/{id}/live/control")
async def hand_back(request: web.Request) -> web.Response:
    with serving(request):
        controls, viewer = _admit(request)
        return json_reply(Control(handoff=controls.end("handed_back", viewer.holder if viewer.by_link else None)))


@routes.get("/sessions/{id}/live/handoffs/{handoff}")
async def get_handoff(request: web.Request) -> web.Response:
    return json_reply(Control(handoff=_quietly(request).handoff(request.match_info["handoff"])))


@routes.get("/sessions/{id}/live/view")
async def view(request: web.Request) -> web.StreamResponse:
    session = session_of(request)
    services, (controls, viewer) = session.services(), _admit(request)
    if controls.connected.total() >= MAX_VIEWERS:
        raise RATE_LIMITED(f"This session has {MAX_VIEWERS} watchers already. Close one.")
    socket = web.WebSocketResponse(max_msg_size=8 * MAX_TEXT_CHARS, compress=False, heartbeat=60)
    if not socket.can_prepare(request):
        return web.Response(status=204)
    await socket.prepare(request)
    await ViewerSocket(session, services, viewer, socket).run()
    return socket
