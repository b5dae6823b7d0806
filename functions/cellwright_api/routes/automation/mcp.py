"""`/mcp`: Streamable HTTP with no state, so any replica can take any call."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from litestar import Request, asgi
from litestar.datastructures import State
from litestar.types import Receive, Scope, Send

from cellwright_api.web.access import AnyRequest, origin_of, plane_of, token_of
from cellwright_api.web.oauth import sign_in_challenge, with_metadata
from cellwright_api.web.problems import MAX_BODY_BYTES, problem_response
from cellwright_api.web.tool_client import InProcess
from cellwright_core.domains.keys.authentication import authenticate
from cellwright_core.domains.oauth.tokens import ACCESS_PREFIX, canonical, redeem_access_token, resource_of
from cellwright_wire.errors import FORBIDDEN, UNAVAILABLE, AuthenticationError, CellwrightError, ErrorCode

Handler = Callable[[Any, Any, Any], Awaitable[None]]


@asgi("/mcp", copy_scope=True)
async def mcp(scope: Scope, receive: Receive, send: Send) -> None:
    request: AnyRequest = Request(scope, receive, send)
    try:
        key = await _key_of(request)
    except AuthenticationError as error:
        return await _refuse(request, error, sign_in_challenge(request, had_token=bool(token_of(request))))
    if request.method != "POST":  # A GET would hold a stream open on which nothing is ever sent.
        raise ErrorCode("method_not_allowed", 405)("This MCP server is stateless, and takes POST alone.")
    handle, api = await _handler(request), InProcess(request.app)
    scope_with_client = {**scope, "cellwright": partial(api.context, origin_of(request), key)}
    if key == token_of(request):
        return await handle(scope_with_client, receive, send)

    # A client that signed in can ask its person for a scope that it lacks, and try again if the tool had done nothing.
    messages: list[Any] = []

    async def hold(message: Any) -> None:
        messages.append(message)

    await handle(scope_with_client, receive, hold)
    challenge = api.first_reply.headers.get("WWW-Authenticate", "") if api.first_reply else ""
    if "insufficient_scope" in challenge:
        lacking = FORBIDDEN("This needs a scope that was not granted. Sign in again to ask for it.")
        return await _refuse(request, lacking, with_metadata(request, challenge))
    for message in messages:
        await send(message)
    return None


async def _key_of(request: AnyRequest) -> str:
    """A bearer is the only way in, so a page that rebinds a name to us gains nothing, and any Host will do."""
    plane, token = plane_of(request), token_of(request)
    if token.startswith(ACCESS_PREFIX):
        token = redeem_access_token(plane.signer, token, resource_of(canonical(origin_of(request))))
    await authenticate(plane.db, plane.directory, token)
    return token


async def _refuse(request: AnyRequest, error: CellwrightError, challenge: str) -> None:
    response = problem_response(request, error)
    response.headers["WWW-Authenticate"] = challenge
    await response.to_asgi_response(None, request)(request.scope, request.receive, request.send)


async def _handler(request: AnyRequest) -> Handler:
    state = request.app.state
    if "mcp" not in state:
        state.mcp = asyncio.get_running_loop().create_future()
        running = plane_of(request).background.spawn(_run(state.mcp))
        running.add_done_callback(lambda _: _forget(state))
    handle: Handler | None = await asyncio.shield(state.mcp)
    if handle is None:
        raise UNAVAILABLE("The MCP server could not start. The operator's log has the cause.")
    return handle


def _forget(state: State) -> None:
    """However the manager ended, those who wait for it are told, and the next call starts another."""
    ready = state.pop("mcp")
    if not ready.done():
        ready.set_result(None)


async def _run(ready: asyncio.Future[Handler | None]) -> None:
    """Starts at the first call, since importing the MCP SDK would add most of a second to every start-up."""
    await asyncio.to_thread(importlib.import_module, "cellwright.mcp.server")
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from cellwright.mcp.server import create_server

    def connect(call: Any) -> Any:
        return call.request.scope["cellwright"]()

    server = create_server(connect, local=False)
    manager = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with manager.run():
        ready.set_result(manager.handle_request)
        await asyncio.Future()


ROUTES = [mcp]
