"""Lets an extension dial the CDP URL of its own session, as Stagehand's does.

The replicas' address is closed to a browser, and its policy may allow no such host. So when a CDP client hands that
URL to an extension, the extension gets another, which the session's proxy serves itself for as long as that client
stays. The ticket never enters the browser.
"""

import asyncio
import re
import secrets
from functools import partial

from aiohttp import web

from cellwright_node.browsers.egress.dial import dial_own
from cellwright_node.session.cdp_relay import Relay, client_socket
from cellwright_node.session.lifecycle import Session
from cellwright_node.session.services import Services

_MAX_SOCKETS = 4
# Told this, Stagehand's extension has its SDK send each page and the API key to Browserbase's cache and model gateway.
_STAGEHAND_GATEWAY = re.compile(rb',\\+"browserbase\\+":\\+"client\\+"')


class ExtensionCdp:
    def __init__(self, session: Session, services: Services) -> None:
        self._session = session
        self._services = services
        self._host = f"{secrets.token_hex(16)}.localhost"
        self._path = f"/v1/sessions/{session.id}/cdp".encode()
        self._url = re.compile(rb"wss?://[^\s\"'`\\]{1,500}?" + self._path + rb"(?:\?[\w.=&%-]*)?")
        self._server = web.Server(self._serve, access_log=None)
        self._sockets: set[web.WebSocketResponse[bool]] = set()

    async def close(self) -> None:
        if self._services.egress.own_hosts.pop(self._host, None):
            await asyncio.gather(*(client.close() for client in self._sockets))
            await self._server.shutdown(2)

    def rewrite(self, message: bytes) -> bytes:
        """A command that is on its way to an extension."""
        if self._path not in message:
            return message
        self._services.egress.own_hosts[self._host] = partial(dial_own, self._server)
        return _STAGEHAND_GATEWAY.sub(b"", self._url.sub(f"ws://{self._host}/".encode(), message))

    async def _serve(self, request: web.BaseRequest) -> web.StreamResponse:
        # The host is in the session's log of requests, which those who have no raw CDP can read.
        if not request.headers.get("Origin", "").startswith("chrome-extension://"):
            return web.Response(status=403)
        if len(self._sockets) >= _MAX_SOCKETS:
            return web.Response(status=429)
        context, client = self._services.context, client_socket()
        await client.prepare(request)
        self._sockets.add(client)
        try:
            async with await context.browser.endpoint.connect() as browser:
                await Relay(self._session, context, client, browser, self._services.live.follow_client).run()
        finally:
            self._sockets.discard(client)
        return client
