"""Steel's computer actions."""

import base64

from cellwright_api.routes.vendors.common import Json
from cellwright_core.workflows.actions.computer import describe_cursor, perform
from cellwright_core.workflows.routing.routes import Route
from cellwright_wire.computer import Gesture
from cellwright_wire.reading import ScreenshotQuery


class Computer(Gesture):
    screenshot: bool = False


async def operate(route: Route, asked: Computer) -> Json:
    """An action that fails is told in `error`, since the client would repeat a request that failed."""
    reply: Json = {}
    if asked.action == "get_cursor_position":
        reply["output"] = await describe_cursor(route)
    elif (step := await perform(route, asked)) and step.failure:
        reply["error"] = f"{step.failure.code}: {step.failure.message}"
    if asked.screenshot or asked.action == "take_screenshot":
        picture = await route.call("POST", "/screenshot", ScreenshotQuery())
        reply["base64_image"] = base64.b64encode(picture).decode()
    return reply
