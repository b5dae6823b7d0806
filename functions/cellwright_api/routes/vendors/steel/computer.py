"""Steel's computer actions, as batches of our own."""

import base64
from typing import Annotated, Any, Literal

import orjson
from pydantic import Field

from cellwright_api.routes.vendors.common import Json, validated
from cellwright_core.workflows.actions.batch import act
from cellwright_core.workflows.routing.routes import Route
from cellwright_wire.actions import DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, Batch, Step
from cellwright_wire.base import Request
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.policy import MAX_DURATION_S
from cellwright_wire.reading import ScreenshotQuery

Point = Annotated[list[float], Field(min_length=2, max_length=2)]

_MAX_PATH = 80


class Computer(Request):
    action: Literal[
        "move_mouse",
        "click_mouse",
        "drag_mouse",
        "scroll",
        "press_key",
        "type_text",
        "wait",
        "take_screenshot",
        "get_cursor_position",
    ]
    coordinates: Point | None = None
    path: list[Point] = Field([], max_length=10_000)
    button: Literal["left", "right", "middle", "back", "forward"] = "left"
    click_type: Literal["down", "up", "click"] = "click"
    num_clicks: int = Field(1, ge=1, le=3)
    delta_x: float = 0
    delta_y: float = 0
    keys: list[str] = Field([], max_length=8)
    hold_keys: list[str] = Field([], max_length=4)
    text: str = Field("", repr=False)
    duration: float = Field(0, ge=0, le=100)
    screenshot: bool = False


async def operate(route: Route, asked: Computer) -> Json:
    """An action that fails is told in `error`, since the client would repeat a request that failed."""
    redis, cursor_key = route.plane.redis, f"cw:cursor:{route.session_id}"
    cursor = orjson.loads(await redis.get(cursor_key) or "[0, 0]")
    reply: Json = {}
    if asked.action == "get_cursor_position":
        reply["output"] = f"X={cursor[0]:g},Y={cursor[1]:g}"
    elif actions := _actions(asked, asked.coordinates or cursor):
        presses, releases = _holding(asked.hold_keys + (asked.keys if asked.duration else []))
        timeout_ms = min(DEFAULT_TIMEOUT_MS + int(asked.duration * 1000), MAX_TIMEOUT_MS)
        batch = validated(Batch, actions=presses + actions + releases, snapshot="none", timeout_ms=timeout_ms)
        step = Step.model_validate_json(await act(route, batch))
        if step.failure:
            reply["error"] = f"{step.failure.code}: {step.failure.message}"
            if releases and not step.approval:
                await act(route, validated(Batch, actions=releases, snapshot="none"))
        elif point := asked.path[-1] if asked.path else asked.coordinates:
            await redis.set(cursor_key, orjson.dumps(point), ex=MAX_DURATION_S)
    if asked.screenshot or asked.action == "take_screenshot":
        picture = await route.call("POST", "/screenshot", ScreenshotQuery())
        reply["base64_image"] = base64.b64encode(picture).decode()
    return reply


def _actions(asked: Computer, point: list[float]) -> list[dict[str, Any]]:
    at, pause = _at(point), {"type": "wait", "ms": int(asked.duration * 1000)}
    match asked.action:
        case "move_mouse":
            return [{"type": "hover", **at}]
        case "click_mouse" if asked.button in ("back", "forward"):
            return [] if asked.click_type == "down" else [{"type": asked.button}]
        case "click_mouse" if asked.click_type == "click":
            return [{"type": "click", "button": asked.button, "count": asked.num_clicks, **at}]
        case "click_mouse":
            return [{"type": f"mouse_{asked.click_type}", "button": asked.button, **at}]
        case "drag_mouse":
            if len(asked.path) < 2:
                raise INVALID_REQUEST("path: give two points or more")
            first, *rest = asked.path
            moves = [{"type": "hover", **_at(each)} for each in rest[:: -(len(rest) // _MAX_PATH + 1)][::-1]]
            return [{"type": "mouse_down", **_at(first)}, *moves, {"type": "mouse_up"}]
        case "scroll":
            return [{"type": "scroll", "dx": asked.delta_x, "dy": asked.delta_y, **at}]
        case "press_key":
            return [pause] if asked.duration else [{"type": "press", "key": "+".join(asked.keys)}]
        case "type_text":
            return [{"type": "type", "text": asked.text}]
        case "wait":
            return [pause]
    return []


def _at(point: list[float]) -> dict[str, float]:
    return {"x": point[0], "y": point[1]}


def _holding(keys: list[str]) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    return [{"type": "key_down", "key": key} for key in keys], [{"type": "key_up", "key": key} for key in keys[::-1]]
