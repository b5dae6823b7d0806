"""WebDriver: its commands, and the two sockets of a WebDriver session."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import aiohttp
from aiohttp import web

from cellwright_node.browsers.driver import Driver
from cellwright_node.server.routes import cdp
from cellwright_node.server.routes.context import serving, session_of
from cellwright_node.session.bidi_relay import BidiRelay
from cellwright_node.session.cdp_relay import client_socket
from cellwright_node.session.services import Services
from cellwright_node.session.webdriver import WebDriver
from cellwright_protocol.webdriver import STATUS_HEADER
from cellwright_wire.errors import NOT_FOUND, ErrorCode

routes = web.RouteTableDef()

DRIVER_FAILED = ErrorCode("driver_failed", 502)

_SOCKETS = "/sessions/{id}/webdriver/{webdriver_id:[0-9a-f]+}/se"


@asynccontextmanager
async def _driving(request: web.Request) -> AsyncIterator[tuple[Services, Driver, WebDriver]]:
    session = session_of(request)
    with serving(request) as services:
        cdp.admit(request, services)
        try:
            driver = await services.context.browser.driver()
            webdriver = WebDriver(session, services, driver)
            if (wanted := request.match_info.get("webdriver_id")) and not await webdriver.has(wanted):
                raise NOT_FOUND("There is no such WebDriver session. Start a new one.")
            yield services, driver, webdriver
        except (aiohttp.ClientError, OSError):
            session.services()  # Its end is the likeliest cause.
            raise DRIVER_FAILED("ChromeDriver did not answer, so the command may or may not have run.") from None


@routes.post("/sessions/{id}/webdriver")
async def command(request: web.Request) -> web.Response:
    async with _driving(request) as (_, _, webdriver):
        reply = await webdriver.run(request.query["method"], request.query["path"], await request.read())
        return web.Response(body=reply.body, headers={STATUS_HEADER: str(reply.status)})


@routes.get(f"{_SOCKETS}/cdp")
async def cdp_socket(request: web.Request) -> web.StreamResponse:
    async with _driving(request):
        return await cdp.socket(request)


@routes.get(f"{_SOCKETS}/bidi")
async def bidi_socket(request: web.Request) -> web.StreamResponse:
    session, webdriver_id = session_of(request), request.match_info["webdriver_id"]
    async with _driving(request) as (services, driver, webdriver):
        cdp.require_room(session)
        if not (client := client_socket()).can_prepare(request):
            return web.Response(status=204)
        socket = await driver.connect(webdriver_id)
        relay = BidiRelay(session, services, client, socket)
        session.cdp_clients.connected()
        try:
            await client.prepare(request)
            await relay.run()
        finally:
            session.cdp_clients.disconnected(cut_off=False)  # Its WebDriver session still counts.
            with suppress(TimeoutError):
                await asyncio.wait_for(socket.close(), 1)
        if relay.asked_to_end:
            await webdriver.forget(webdriver_id)
        return client
