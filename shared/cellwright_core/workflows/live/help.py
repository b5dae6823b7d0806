"""Asking a person for help, and answering. The node is told, since it shows the request and keeps the session open."""

from contextlib import suppress

from cellwright_core.domains.live.help import add_request, answer_request, new_request
from cellwright_core.workflows.routing.routes import Route
from cellwright_wire.errors import CellwrightError
from cellwright_wire.help import HelpAnswer, HelpOptions, HelpRequest
from cellwright_wire.live import HelpNotice


async def ask(route: Route, options: HelpOptions) -> HelpRequest:
    request = new_request(route.caller, route.session_id, options)
    await route.call("PUT", "/live/help", HelpNotice(request=request))
    await route.plane.db.write(add_request, route.caller, request)
    return request


async def answer(route: Route, help_id: str, given: HelpAnswer) -> HelpRequest:
    request = await route.plane.db.write(answer_request, route.caller, route.session_id, help_id, given)
    with suppress(CellwrightError):  # The answer stands, and the node forgets the request when that expires.
        await route.call("PUT", "/live/help", HelpNotice(request=request))
    return request
