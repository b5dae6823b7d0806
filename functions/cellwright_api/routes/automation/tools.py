"""The MCP tools as plain routes, from which the SDKs make ready tools for a model."""

import base64

from litestar import Router, get, post
from litestar.params import JSONBody

from cellwright.mcp.catalog import definitions, run_tool
from cellwright.mcp.tools import Failure
from cellwright_api.web.access import AnyRequest, IdempotencyKey, TheCaller, needs, origin_of, token_of
from cellwright_api.web.tool_client import InProcess
from cellwright_core.workflows.accounts.web_sessions import key_token
from cellwright_wire.accounts import SESSION_COOKIE
from cellwright_wire.base import Listing
from cellwright_wire.scopes import Scope
from cellwright_wire.tools import ToolCall, ToolDefinition, ToolResult


@get()
async def list_tools(caller: TheCaller) -> Listing[ToolDefinition]:
    return Listing(data=definitions(local=False))


@post("/call", status_code=200)
async def call_tool(
    request: AnyRequest, caller: TheCaller, data: JSONBody[ToolCall], idempotency_key: IdempotencyKey = None
) -> ToolResult:
    """Runs a tool with the caller's rights. Whatever the model can put right is a result with `is_error`."""
    token = token_of(request) or key_token(request.cookies[SESSION_COOKIE], caller.workspace_id)
    context = InProcess(request.app, idempotency_key).context(origin_of(request), token)
    parts = await run_tool(data.name, data.arguments, lambda: context, local=False)
    return ToolResult(
        text="\n".join(part for part in parts if isinstance(part, str)),
        images=[base64.b64encode(part).decode() for part in parts if isinstance(part, bytes)],
        is_error=isinstance(parts[0], Failure),
        opened=sorted(context.opened),
    )


ROUTES = [Router("/v1/tools", route_handlers=[list_tools, call_tool], tags=["tools"], opt=needs(Scope.SESSIONS_READ))]
