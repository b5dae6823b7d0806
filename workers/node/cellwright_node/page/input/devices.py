"""A tab's mouse and keyboard. All input to a page goes through here."""

import sys
from dataclasses import dataclass

from cellwright_node.cdp.connection import CdpSession, Command, Params
from cellwright_node.page.input.keys import MODIFIER_BITS, KeyCap, with_shift
from cellwright_wire.actions import Button

_BUTTON_BITS = {"left": 1, "right": 2, "middle": 4}
_SHIFT = MODIFIER_BITS["Shift"]
_SHORTCUT = MODIFIER_BITS["Control"] | MODIFIER_BITS["Meta"]
# Named outright, so that Control and Meta both work, whatever the browser runs on.
_EDITS = {"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo", "Z": "redo", "y": "redo"}


@dataclass(frozen=True)
class Spot:
    """A point in the viewport of one process. Input for a cross-site frame goes straight to that frame's own."""

    session: CdpSession
    x: float
    y: float


class Input:
    def __init__(self, session: CdpSession, *, taps: bool = False) -> None:
        """With `taps`, a plain click is a finger's."""
        self._taps = taps
        self._home = Spot(session, 0, 0)
        self._spot = self._home
        self._buttons: list[Button] = []
        self._modifiers = 0

    @property
    def spot(self) -> Spot:
        return self._home if self._spot.session.gone else self._spot

    @property
    def holds_alt(self) -> bool:
        return bool(self._modifiers & MODIFIER_BITS["Alt"])

    @property
    def held_modifiers(self) -> set[str]:
        return {name.lower() for name, bit in MODIFIER_BITS.items() if self._modifiers & bit}

    async def move(self, spot: Spot, modifiers: int = 0) -> None:
        await spot.session.send(*self._moved(spot, modifiers))

    async def click(
        self, spot: Spot, button: Button = "left", count: int = 1, modifiers: int = 0, first: int = 1
    ) -> None:
        if self._taps and (button, count, modifiers | self._modifiers) == ("left", 1, 0):
            touches = [("touchStart", [{"x": spot.x, "y": spot.y}]), ("touchEnd", [])]
            self._spot = spot
            await spot.session.send_all(("Input.dispatchTouchEvent", {"type": t, "touchPoints": p}) for t, p in touches)
            return
        # A move alone waits for the next frame. Sent together, the press pushes it through.
        events = [self._moved(spot, modifiers)]
        for n in range(first, count + 1):
            events += [self._button(button, True, n, modifiers), self._button(button, False, n, modifiers)]
        await spot.session.send_all(events)

    async def set_button(self, spot: Spot, button: Button, *, down: bool) -> None:
        move = [] if spot == self._spot else [self._moved(spot, 0)]
        await spot.session.send_all([*move, self._button(button, down, 1, 0)])

    async def wheel(self, spot: Spot, dx: float, dy: float) -> None:
        await spot.session.send_all([self._moved(spot, 0), self._mouse("mouseWheel", 0, deltaX=dx, deltaY=dy)])

    async def drag_files(self, spot: Spot, paths: list[str], *stages: str) -> None:
        event = {"x": spot.x, "y": spot.y, "data": {"items": [], "files": paths, "dragOperationsMask": 1}}
        for stage in stages:
            await spot.session.send("Input.dispatchDragEvent", event | {"type": stage})

    async def press(self, session: CdpSession, chord: list[KeyCap]) -> None:
        await session.send_all(self._stroke(chord))

    async def type(self, session: CdpSession, keys: list[KeyCap]) -> None:
        await session.send_all([event for cap in keys for event in self._stroke([cap])])

    async def set_keys(self, session: CdpSession, chord: list[KeyCap], *, down: bool) -> None:
        await session.send_all([self._key(cap, down=down) for cap in (chord if down else reversed(chord))])

    async def insert(self, session: CdpSession, text: str) -> None:
        """As an input method or a paste does: one `input` event, and no keys."""
        await session.send("Input.insertText", {"text": text})

    def _stroke(self, chord: list[KeyCap]) -> list[Command]:
        held = self._modifiers
        downs = [self._key(cap, down=True) for cap in chord]
        ups = [self._key(cap, down=False) for cap in reversed(chord)]
        self._modifiers = held
        return [*downs, *ups]

    def _moved(self, spot: Spot, modifiers: int) -> Command:
        self._spot = spot
        return self._mouse("mouseMoved", modifiers, button=self._buttons[0] if self._buttons else "none")

    def _button(self, button: Button, down: bool, count: int, modifiers: int) -> Command:
        self._buttons = [other for other in self._buttons if other != button] + [button] * down
        return self._mouse("mousePressed" if down else "mouseReleased", modifiers, button=button, clickCount=count)

    def _mouse(self, kind: str, modifiers: int, **fields: object) -> Command:
        buttons = sum(_BUTTON_BITS[button] for button in self._buttons)
        event = {"type": kind, "x": self._spot.x, "y": self._spot.y, "modifiers": modifiers | self._modifiers}
        return "Input.dispatchMouseEvent", event | fields | {"buttons": buttons, "force": 0.5 if buttons else 0}

    def _key(self, cap: KeyCap, *, down: bool) -> Command:
        bit = MODIFIER_BITS.get(cap.key, 0)
        self._modifiers = self._modifiers | bit if down else self._modifiers & ~bit
        if self._modifiers & _SHIFT:
            cap = with_shift(cap)
        text = cap.text if down and not self._modifiers & ~_SHIFT else ""
        event: Params = {
            "type": "keyUp" if not down else "keyDown" if text else "rawKeyDown",
            "modifiers": self._modifiers | (_SHIFT if cap.shifted else 0),
            "key": cap.key,
            "code": cap.code,
            "windowsVirtualKeyCode": cap.number,
            "text": text,
            "unmodifiedText": text,
            "location": 1 if bit else 0,
        }
        is_native = self._modifiers & MODIFIER_BITS["Control"] and sys.platform != "darwin"
        if down and self._modifiers & _SHORTCUT and cap.key in _EDITS and not is_native:
            event["commands"] = [_EDITS[cap.key]]
        return "Input.dispatchKeyEvent", event
