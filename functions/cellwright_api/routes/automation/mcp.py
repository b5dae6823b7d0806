"""`/mcp`: Streamable HTTP with no state, so any replica can take any call."""

import asyncio
import importlib
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from litestar import Litestar, Request, asgi
from litestar.datastructures import State
from litestar.types import Receive, Scope, Send

from cellwright import AsyncCellwright
from cellwright.mcp.tools import Context
from cellwright_api.web.access import origin_of, plane_of, token_of
from cellwright_api.web.problems import MAX_BODY_BYTES
from cellwright_core.domains.keys.authentication import authenticate
from cellwright_wire.errors import UNAVAILABLE, ErrorCode

Handler = Callable[[Any, Any, Any], Awaitable[None]]

_RETRY_S = 10


@asgi("/mcp", copy_scope=True)
async def mcp(scope: Scope, receive: Receive, send: Send) -> None:
    request: Request[Any, Any, Any] = Request(scope, receive, send)
    # A bearer is the only way in, so a page that rebinds a name to us gains nothing, and any Host will do.
    await authenticate(plane_of(request).db, plane_of(request).directory, token_of(request))
    if request.method != "POST":  # A GET would hold a stream open on which nothing is ever sent.
        raise ErrorCode("method_not_allowed", 405)("This MCP server is stateless, and takes POST alone.")
    state = request.app.state
    if "mcp" not in state:
        state.mcp = asyncio.get_running_loop().create_future()
        running = plane_of(request).background.spawn(_run(request.app, state.mcp))
        running.add_done_callback(lambda _: _forget(state))
    handle: Handler | None = await asyncio.shield(state.mcp)
    if handle is None:
        raise UNAVAILABLE("The MCP server could not start. The operator's log has the cause.")
    await handle({**scope, "cellwright": (origin_of(request), token_of(request))}, receive, send)


def _forget(state: State) -> None:
    """However the manager ended, those who wait for it are told, and the next call starts another."""
    ready = state.pop("mcp")
    if not ready.done():
        ready.set_result(None)


async def _run(app: Litestar, ready: asyncio.Future[Handler | None]) -> None:
    """Starts at the first call, since importing the MCP SDK would add most of a second to every start-up."""
    await asyncio.to_thread(importlib.import_module, "cellwright.mcp.server")
    from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

    from cellwright.mcp.server import create_server

    in_process = httpx2.ASGITransport(app)  # type: ignore[arg-type]

    @asynccontextmanager
    async def connect(call: Any) -> AsyncIterator[Context]:
        yield Context(AsyncCellwright(*call.request.scope["cellwright"], retry_s=_RETRY_S, transport=in_process))

    server = create_server(connect, local=False)
    manager = StreamableHTTPSessionManager(
        server, stateless=True, json_response=True, max_request_body_size=MAX_BODY_BYTES
    )
    async with manager.run():
        ready.set_result(manager.handle_request)
        await asyncio.Future()


ROUTES = [mcp]
