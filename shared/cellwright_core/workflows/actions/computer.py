"""Runs computer-use gestures as batches of our own, for Steel's route and for OpenAI's and Anthropic's models."""

import asyncio
import base64
import hashlib
from typing import Any

import orjson
from pydantic import ValidationError

from cellwright_core.workflows.actions.batch import act
from cellwright_core.workflows.actions.dialog_picture import draw_dialog
from cellwright_core.workflows.routing.routes import Route
from cellwright_wire.actions import DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, Batch
from cellwright_wire.computer import ComputerCall, ComputerResult, Gesture
from cellwright_wire.errors import INVALID_REQUEST, CellwrightError, InvalidRequestError
from cellwright_wire.policy import MAX_DURATION_S
from cellwright_wire.problems import invalid_request
from cellwright_wire.reading import ScreenshotQuery
from cellwright_wire.results import DIALOG_OPEN, ActionFailure, Step

Actions = list[dict[str, Any]]

_MAX_PATH = 80
_WOKE = "The session slept and has woken, so its pages were loaded again."
_DIALOG_KEYS = {"enter": True, "return": True, "escape": False, "esc": False}


async def run_call(route: Route, call: ComputerCall, idempotency_key: str | None) -> ComputerResult:
    result = ComputerResult(done=0)
    for number, gesture in enumerate(call.gestures):
        key = _key_below(idempotency_key, str(number))
        if gesture.action == "get_cursor_position":
            result.text = await describe_cursor(route)
        try:
            for step in await _steps_of(route, gesture, key):
                result.error, result.approval = step.failure, step.approval
                result.text = _WOKE if step.woke else result.text
        except InvalidRequestError as mistake:  # Those before it have run, so the call as a whole is not refused.
            result.error = ActionFailure(code=mistake.code, message=mistake.detail)
        if result.error:
            break
        result.done += 1
    if call.screenshot:
        picture = await _picture(route, call.anthropic.clip if call.anthropic else None)
        result.screenshot = base64.b64encode(picture).decode()
    return result


async def perform(route: Route, gesture: Gesture, idempotency_key: str | None = None) -> Step | None:
    """None for a gesture that sends no input."""
    if not (actions := _actions(gesture, gesture.coordinates or await _cursor(route))):
        return None
    held = gesture.hold_keys + (gesture.keys if gesture.duration else [])
    presses = [{"type": "key_down", "key": key} for key in held]
    releases = [{"type": "key_up", "key": key} for key in reversed(held)]
    timeout_ms = min(DEFAULT_TIMEOUT_MS + int(gesture.duration * 1000), MAX_TIMEOUT_MS)
    step = await _run(route, [*presses, *actions, *releases], idempotency_key, timeout_ms)
    if not step.failure:
        if point := gesture.path[-1] if gesture.path else gesture.coordinates:
            await route.plane.redis.set(_cursor_key(route), orjson.dumps(point), ex=MAX_DURATION_S)
    elif not step.approval:
        dragging = gesture.action == "drag_mouse" and len(step.results) > len(presses) + 1
        if letting_go := [{"type": "mouse_up"}] * dragging + releases:
            await _run(route, letting_go, _key_below(idempotency_key, "release"))
    return step


async def describe_cursor(route: Route) -> str:
    x, y = await _cursor(route)
    return f"X={x:g},Y={y:g}"


async def _run(route: Route, actions: Actions, key: str | None, timeout_ms: int = DEFAULT_TIMEOUT_MS) -> Step:
    try:
        batch = Batch.model_validate({"actions": actions, "snapshot": "none", "timeout_ms": timeout_ms})
    except ValidationError as error:
        raise invalid_request(error) from None
    return Step.model_validate_json(await act(route, batch, key))


async def _steps_of(route: Route, gesture: Gesture, key: str | None) -> list[Step]:
    """A model that has only a mouse and a keyboard answers a dialog with the keys that its picture names."""
    steps = []
    accepts = _DIALOG_KEYS.get("+".join(gesture.keys).lower()) if gesture.action == "press_key" else None
    if accepts is not None or gesture.action == "type_text":
        # With a key of its own, so that a repeat does not answer the dialog that the first try opened.
        steps.append(look := await _run(route, [], _key_below(key, "look")))
        if look.dialog and (accepts is not None or look.dialog.type == "prompt"):
            answer = {"text": gesture.text.removesuffix("\n")} if accepts is None else {"accept": accepts}
            return [look, await _run(route, [{"type": "dialog", **answer}], key)]
    return [*steps, step] if (step := await perform(route, gesture, key)) else steps


async def _picture(route: Route, clip: str | None) -> bytes:
    try:
        return await route.call("POST", "/screenshot", ScreenshotQuery(format="jpeg", clip=clip))
    except CellwrightError as error:
        if not DIALOG_OPEN.matches(error) or (dialog := (await _run(route, [], None)).dialog) is None:
            raise
        return await asyncio.to_thread(draw_dialog, dialog)


def _key_below(key: str | None, part: str) -> str | None:
    return key and hashlib.sha256(f"{key} {part}".encode()).hexdigest()


def _cursor_key(route: Route) -> str:
    return f"cw:cursor:{route.session_id}"


async def _cursor(route: Route) -> list[float]:
    point: list[float] = orjson.loads(await route.plane.redis.get(_cursor_key(route)) or "[0, 0]")
    return point


def _actions(gesture: Gesture, point: list[float]) -> Actions:
    at, pause = _at(point), {"type": "wait", "ms": int(gesture.duration * 1000)}
    match gesture.action:
        case "move_mouse":
            return [{"type": "hover", **at}]
        case "click_mouse" if gesture.button in ("back", "forward"):
            return [] if gesture.click_type == "down" else [{"type": gesture.button}]
        case "click_mouse" if gesture.click_type == "click":
            return [{"type": "click", "button": gesture.button, "count": gesture.num_clicks, **at}]
        case "click_mouse":
            return [{"type": f"mouse_{gesture.click_type}", "button": gesture.button, **at}]
        case "drag_mouse":
            if len(gesture.path) < 2:
                raise INVALID_REQUEST("path: give two points or more")
            first, *rest = gesture.path
            moves = [{"type": "hover", **_at(each)} for each in rest[:: -(len(rest) // _MAX_PATH + 1)][::-1]]
            return [{"type": "mouse_down", **_at(first)}, *moves, {"type": "mouse_up"}]
        case "scroll":
            return [{"type": "scroll", "dx": gesture.delta_x, "dy": gesture.delta_y, **at}]
        case "press_key":
            return [pause] if gesture.duration else [{"type": "press", "key": "+".join(gesture.keys)}] * gesture.repeat
        case "type_text":
            return [{"type": "type", "text": gesture.text}]
        case "wait":
            return [pause]
    return []


def _at(point: list[float]) -> dict[str, float]:
    return {"x": point[0], "y": point[1]}
