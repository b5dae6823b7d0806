"""Raw CDP."""

import aiohttp
from aiohttp import web

from cellwright_node.server.routes.context import HOST, serving, session_of
from cellwright_node.session.cdp_relay import Relay, client_socket
from cellwright_node.session.extension_cdp import ExtensionCdp
from cellwright_node.session.lifecycle import Session
from cellwright_node.session.services import Services
from cellwright_node.session.webdriver import after_client
from cellwright_protocol.cdp import UNSEALED_REFUSAL
from cellwright_wire.errors import RATE_LIMITED
from cellwright_wire.sessions import CDP_NOT_ALLOWED, NODE_UNAVAILABLE

routes = web.RouteTableDef()

MAX_CLIENTS = 32


def admit(request: web.Request, services: Services) -> None:
    """Raises unless the session may have raw CDP, or WebDriver, which can do as much."""
    session = session_of(request)
    if session.spec.cdp_refusal:
        raise CDP_NOT_ALLOWED(session.spec.cdp_refusal)
    if not (
        services.context.browser.sealed or request.app[HOST].settings.trust_cdp
    ):  # It was adopted from other settings.
        raise CDP_NOT_ALLOWED(UNSEALED_REFUSAL)
    services.vault.require_scripts_allowed()


def require_room(session: Session) -> None:
    if session.cdp_clients.count >= MAX_CLIENTS:
        raise RATE_LIMITED(f"This session has {MAX_CLIENTS} CDP clients already. Disconnect one.")


@routes.get("/sessions/{id}/cdp/version")
async def version(request: web.Request) -> web.Response:
    with serving(request) as services:
        admit(request, services)
        require_room(session_of(request))
        return web.json_response(services.context.browser.endpoint.version)


@routes.get("/sessions/{id}/cdp")
async def socket(request: web.Request) -> web.StreamResponse:
    session = session_of(request)
    with serving(request) as services:
        admit(request, services)
        require_room(session)
        if not (client := client_socket()).can_prepare(request):
            return web.Response(status=204)
        services.vault.allow_script()
        await session.recorder.before_action()  # So that a client does not meet the recorder's helper page.
        try:
            browser = await services.context.browser.endpoint.connect()
        except (aiohttp.ClientError, TimeoutError):
            raise NODE_UNAVAILABLE("The browser did not take the connection. Try again shortly.") from None
        extension_cdp = ExtensionCdp(session, services) if session.spec.options.extensions else None
        rewrite = extension_cdp.rewrite if extension_cdp else None
        relay = Relay(session, services.context, client, browser, services.live.follow_client, rewrite)
        session.cdp_clients.connected()
        try:
            await client.prepare(request)
            await relay.run()
        finally:
            session.cdp_clients.disconnected(cut_off=not relay.client_left)
            await browser.close()
            if extension_cdp:
                await extension_cdp.close()
        await after_client(session, services)
        return client
