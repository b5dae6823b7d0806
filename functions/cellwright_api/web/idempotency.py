"""`Idempotency-Key` for every POST that states a scope.

A handler that takes `idempotency_key` sees to it itself, and one with `"repeatable": True` in its `opt` needs none.
"""

import hashlib
import re
from typing import Any

from litestar import Request
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from cellwright_api.web.access import IDEMPOTENCY_KEY_PATTERN, AnyRequest, caller_of, plane_of
from cellwright_core.domains.idempotency.service import StoredReply, run_once
from cellwright_wire.errors import INVALID_REQUEST


def idempotent_posts(app: ASGIApp) -> ASGIApp:
    async def middleware(scope: Scope, receive: Receive, send: Send) -> None:
        handler = scope["route_handler"]
        ours = (
            scope.get("method") == "POST"
            and "scope" in handler.opt
            and not handler.opt.get("repeatable")
            and "idempotency_key" not in handler.parsed_fn_signature.parameters
        )
        if ours:
            request: AnyRequest = Request(scope, receive, send)
            key = request.headers.get("idempotency-key")
            if key is not None and not request.content_type[0].startswith("multipart/"):
                return await _answer_once(app, request, key, send)
        return await app(scope, receive, send)

    return middleware


async def _answer_once(app: ASGIApp, request: AnyRequest, key: str, send: Send) -> None:
    caller = await caller_of(request)
    caller.require(request.route_handler.opt["scope"])
    if not re.fullmatch(IDEMPOTENCY_KEY_PATTERN, key):
        raise INVALID_REQUEST("Idempotency-Key: 1 to 255 printable ASCII characters")
    body = await request.body()  # Litestar keeps it in the scope, where the handler finds it again.

    async def run() -> StoredReply:
        messages: list[Any] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await app(request.scope, request.receive, collect)
        start, *parts = messages
        return StoredReply(start["status"], list(start["headers"]), b"".join(part["body"] for part in parts))

    what = f"{request.url.path}?{request.url.query} {hashlib.sha256(body).hexdigest()}"
    reply = await run_once(
        plane_of(request).db, plane_of(request).secrets, plane_of(request).signer, caller, key, what, run
    )
    await send({"type": "http.response.start", "status": reply.status, "headers": reply.headers})
    await send({"type": "http.response.body", "body": reply.body, "more_body": False})
