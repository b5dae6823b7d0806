"""Running batches, and the plane's part in those that use the vault or need approval."""

from http import HTTPStatus

from aiohttp import web

from cellwright_node.actions.running_batch import BatchCaller
from cellwright_node.guards.holds import Holds
from cellwright_node.server.routes.context import serving, session_of
from cellwright_node.session.services import Services
from cellwright_plumbing.transport import read_body
from cellwright_protocol.holds import (
    CALLER_HEADER,
    HOLDS_HEADER,
    MAY_HAVE_RUN_HEADER,
    STORED_HEADER,
    UNREVIEWED_HEADER,
    FillAnswer,
    FillQuestion,
    Hold,
    Parameters,
    Queued,
)
from cellwright_wire.actions import Batch

routes = web.RouteTableDef()


@routes.post("/sessions/{id}/actions")
async def actions(request: web.Request) -> web.Response:
    batch, headers = await read_body(request, Batch), request.headers
    caller = BatchCaller(
        headers.get(CALLER_HEADER, ""),
        reviewed=UNREVIEWED_HEADER not in headers,
        stores_reply=STORED_HEADER in headers,
        may_have_run=MAY_HAVE_RUN_HEADER in headers,
    )
    with serving(request) as session:
        return _reply(session, await session.batches.run(batch, headers.get("Idempotency-Key"), caller))


@routes.post("/sessions/{id}/fills/{question}")
async def answer(request: web.Request) -> web.Response:
    given = await read_body(request, FillAnswer)
    with serving(request) as session:
        return _reply(session, await session.batches.answer(request.match_info["question"], given))


@routes.post("/sessions/{id}/hidden")
async def hide(request: web.Request) -> web.Response:
    parameters = await read_body(request, Parameters)
    with serving(request) as session:
        session.vault.hide(parameters.values)
        return web.Response(status=204)


@routes.get("/sessions/{id}/holds/{hold}")
async def hold(request: web.Request) -> web.Response:
    held = _holds(request).get(request.match_info["hold"])
    passwords, told = (
        session_of(request).services().engine.tabs.passwords,
        held.model_dump(mode="json", include={*Hold.model_fields}),
    )
    # The agent chooses what it types as a password, and must not be able to hide what it asks for from the reviewer.
    whereabouts = {name: passwords.text(told["proposal"][name]) for name in ("url", "title")}
    told["proposal"] = passwords.json(told["proposal"], only_named=True) | whereabouts
    return web.json_response(told)


@routes.put("/sessions/{id}/holds/{hold}")
async def queue(request: web.Request) -> web.Response:
    queued = await read_body(request, Queued)
    _holds(request).queue(request.match_info["hold"], queued.expires_at)
    return web.Response(status=204)


@routes.delete("/sessions/{id}/holds/{hold}")
async def drop(request: web.Request) -> web.Response:
    holds = _holds(request)
    if holds.pending and holds.pending.id == request.match_info["hold"]:
        holds.end("It was not approved.", tell=False)
    return web.Response(status=204)


@routes.post("/sessions/{id}/holds/{hold}/run")
async def run_approved(request: web.Request) -> web.Response:
    with serving(request) as session:
        hold_id, may_have_run = request.match_info["hold"], MAY_HAVE_RUN_HEADER in request.headers
        return _reply(session, await session.batches.run_approved(hold_id, may_have_run=may_have_run))


def _holds(request: web.Request) -> Holds:
    return session_of(request).services().holds


def _reply(session: Services, outcome: bytes | FillQuestion) -> web.Response:
    if isinstance(outcome, FillQuestion):
        return web.Response(text=outcome.model_dump_json(), status=HTTPStatus.ACCEPTED, content_type="application/json")
    news = session.holds.take_news()
    headers = {HOLDS_HEADER: " ".join(news)} if news else None
    return web.Response(body=outcome, headers=headers, content_type="application/json")
