"""Computer use: the mouse and keyboard actions of OpenAI's and Anthropic's models, and the one form that runs them."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from cellwright_wire.actions import MAX_BATCH, Coordinate
from cellwright_wire.base import ModelWritten, Reply, Request
from cellwright_wire.results import ActionFailure, HeldAction

Point = Annotated[list[Coordinate], Field(min_length=2, max_length=2)]
Keys = Annotated[list[str], Field(max_length=8)]
Seconds = Annotated[float, Field(ge=0, le=100)]

_WHEEL_CLICK_PX = 100


class Gesture(Request):
    """One use of the mouse or the keyboard. With no `coordinates`, the mouse stays where it is."""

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
    keys: Keys = []
    hold_keys: Keys = []
    repeat: int = Field(1, ge=1, le=MAX_BATCH)
    text: str = Field("", repr=False)
    duration: Seconds = 0


def _require(action: ModelWritten, kind: str, needs: dict[str, tuple[str, ...]]) -> None:
    if missing := [name for name in needs.get(kind, ()) if getattr(action, name) is None]:
        raise ValueError(f"{kind} needs {' and '.join(missing)}")


class PathPoint(Request):
    x: Coordinate
    y: Coordinate


class OpenAIAction(ModelWritten):
    """One of the actions of a `computer_call`."""

    type: Literal["click", "double_click", "drag", "keypress", "move", "screenshot", "scroll", "type", "wait"]
    x: Coordinate | None = None
    y: Coordinate | None = None
    button: Literal["left", "right", "wheel", "back", "forward"] = "left"
    keys: Keys | None = None
    path: list[PathPoint] | None = Field(None, min_length=2, max_length=10_000)
    scroll_x: Coordinate = 0
    scroll_y: Coordinate = 0
    text: str | None = Field(None, repr=False)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        at_a_point = dict.fromkeys(("click", "double_click", "move", "scroll"), ("x", "y"))
        _require(self, self.type, {**at_a_point, "drag": ("path",), "keypress": ("keys",), "type": ("text",)})
        return self

    @property
    def gesture(self) -> Gesture:
        # It writes every key in capitals, and names Shift when it means that.
        keys = [key.lower() for key in self.keys or ()]
        mouse: dict[str, Any] = {"coordinates": None if self.y is None else [self.x, self.y], "hold_keys": keys}
        match self.type:
            case "click":
                return Gesture(
                    action="click_mouse", button="middle" if self.button == "wheel" else self.button, **mouse
                )
            case "double_click":
                return Gesture(action="click_mouse", num_clicks=2, **mouse)
            case "drag":
                return Gesture(action="drag_mouse", path=[[at.x, at.y] for at in self.path or ()], hold_keys=keys)
            case "keypress":
                return Gesture(action="press_key", keys=keys)
            case "move":
                return Gesture(action="move_mouse", **mouse)
            case "scroll":
                return Gesture(action="scroll", delta_x=self.scroll_x, delta_y=self.scroll_y, **mouse)
            case "type":
                return Gesture(action="type_text", text=self.text or "")
            case "wait":
                return Gesture(action="wait", duration=1)
            case "screenshot":
                return Gesture(action="take_screenshot")


_CLICKS: dict[str, dict[str, Any]] = {
    "left_click": {},
    "right_click": {"button": "right"},
    "middle_click": {"button": "middle"},
    "double_click": {"num_clicks": 2},
    "triple_click": {"num_clicks": 3},
    "left_mouse_down": {"click_type": "down"},
    "left_mouse_up": {"click_type": "up"},
}
_ANTHROPIC_NEEDS = {
    "key": ("text",),
    "hold_key": ("text", "duration"),
    "type": ("text",),
    "mouse_move": ("coordinate",),
    "left_click_drag": ("start_coordinate", "coordinate"),
    "scroll": ("scroll_direction", "scroll_amount"),
    "wait": ("duration",),
    "zoom": ("region",),
}


class AnthropicAction(ModelWritten):
    """The input of the `computer` tool, or that of a member of the computer toolset, with its name as `action`."""

    action: Literal[
        "key",
        "hold_key",
        "type",
        "cursor_position",
        "mouse_move",
        "left_mouse_down",
        "left_mouse_up",
        "left_click",
        "left_click_drag",
        "right_click",
        "middle_click",
        "double_click",
        "triple_click",
        "scroll",
        "wait",
        "screenshot",
        "zoom",
    ]
    coordinate: Point | None = None
    start_coordinate: Point | None = None
    text: str | None = Field(None, repr=False, description="What to type or press, or the keys to hold meanwhile.")
    key: str | None = Field(None, description="The keys to hold during a click, as some versions name them.")
    repeat: int = Field(1, ge=1, le=MAX_BATCH)
    duration: Seconds | None = None
    scroll_direction: Literal["up", "down", "left", "right"] | None = None
    scroll_amount: int | None = Field(None, ge=0, le=10_000)
    region: Annotated[list[Coordinate], Field(min_length=4, max_length=4)] | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _require(self, self.action, _ANTHROPIC_NEEDS)
        return self

    @property
    def clip(self) -> str | None:
        """The part of the screen that it asks to see, as a screenshot's `clip`."""
        if self.action != "zoom" or not self.region:
            return None
        left, top, right, bottom = self.region
        return f"{left:g},{top:g},{right - left:g},{bottom - top:g}"

    @property
    def gesture(self) -> Gesture:
        text = self.text or self.key or ""
        mouse: dict[str, Any] = {"coordinates": self.coordinate, "hold_keys": [text] if text else []}
        match self.action:
            case "key":
                return Gesture(action="press_key", keys=[text], repeat=self.repeat)
            case "hold_key":
                return Gesture(action="press_key", keys=[text], duration=self.duration or 0)
            case "type":
                return Gesture(action="type_text", text=text)
            case "cursor_position":
                return Gesture(action="get_cursor_position")
            case "mouse_move":
                return Gesture(action="move_mouse", **mouse)
            case "left_click_drag":
                return Gesture(action="drag_mouse", path=[self.start_coordinate or [], self.coordinate or []], **mouse)
            case "scroll":
                axis = "delta_y" if self.scroll_direction in ("up", "down") else "delta_x"
                sign = -1 if self.scroll_direction in ("up", "left") else 1
                return Gesture(action="scroll", **mouse | {axis: sign * _WHEEL_CLICK_PX * (self.scroll_amount or 0)})
            case "wait":
                return Gesture(action="wait", duration=self.duration or 0)
            case "screenshot" | "zoom":
                return Gesture(action="take_screenshot")
            case _:
                return Gesture(action="click_mouse", **mouse, **_CLICKS[self.action])


class ComputerCall(ModelWritten):
    """With no action, it only takes the screenshot."""

    openai: list[OpenAIAction] = Field([], max_length=MAX_BATCH)
    anthropic: AnthropicAction | None = None
    screenshot: bool = True

    @property
    def gestures(self) -> list[Gesture]:
        return [action.gesture for action in (*self.openai, self.anthropic) if action]


class ComputerResult(Reply):
    done: int = Field(description="How many of the actions succeeded. None runs after a failure.")
    error: ActionFailure | None = None
    approval: HeldAction | None = None
    text: str = Field("", description="Where the mouse is, if that was asked, or that the session woke.")
    screenshot: str | None = Field(None, description="A JPEG of the viewport, in base64.")
