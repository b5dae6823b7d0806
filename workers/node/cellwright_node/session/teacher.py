"""Keeps a person's clicks and typing as actions, with the targets and outcomes that an agent's would have.

Their input still goes to the page as it comes. What is typed into a password field is never read.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from math import dist
from typing import Any

from pydantic import TypeAdapter

from cellwright_node.actions.events import action_event
from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.disk.journal_fields import Value
from cellwright_node.page.engine import Engine
from cellwright_node.page.input.interaction import Interaction
from cellwright_node.page.input.keys import MODIFIER_BITS
from cellwright_node.page.input.locate import Located, locate
from cellwright_node.page.input.settle import settle
from cellwright_node.page.model.bridge import FieldState, Needs
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.frames import Element, RefusalError
from cellwright_wire.actions import Action, Target
from cellwright_wire.errors import CellwrightError
from cellwright_wire.live import BrowserInput, DialogInput, Input, KeyInput, MouseInput, TextInput
from cellwright_wire.results import ActionResult
from cellwright_wire.routines import Teaching

Apply = Callable[[Input], Awaitable[None]]

_ACTION: TypeAdapter[Action] = TypeAdapter(Action)
_FAILURES = (CdpError, CellwrightError, RefusalError, TimeoutError)
_SETTLE_S = 15
_ANSWER_S = 3
_DRAG_PIXELS = 8
_COMMAND_KEYS = ("Enter", "Escape", "ArrowUp", "ArrowDown")
"""In a one-line field, these do something other than edit it."""


@dataclass
class _Use:
    """A control that the person has begun to use."""

    interaction: Interaction
    element: Element
    before: FieldState
    value: list[str]
    point: tuple[float, float] = (0, 0)


class Teacher:
    def __init__(self, engine: Engine, last_seq: Value[int], before_action: Callable[[], Awaitable[None]]) -> None:
        self.state = Teaching()
        self._engine = engine
        self._last_seq = last_seq
        self._before_action = before_action
        self._turn = asyncio.Lock()
        self._pressed: _Use | None = None
        self._typing: _Use | None = None
        self._pointer = (0.0, 0.0)
        engine.tabs.events.listen(self._on_event)

    async def change(self, wanted: Teaching) -> Teaching:
        async with self._turn:
            self._keep_typing()
            if wanted.recording and not self.state.recording:
                interaction = await self._begin()
                if interaction.tab.url.startswith("http"):
                    await self._conclude(interaction, {"type": "navigate", "url": interaction.tab.url}, opening=True)
            self.state = wanted if wanted.recording else Teaching()
            return self.state

    async def around(self, event: Input, apply: Apply) -> None:
        """Passes the input on. While it records, the next input waits until the page has settled after this one."""
        if not self.state.recording or event.type in ("move", "wheel", "key_up"):
            return await apply(event)
        applied = False

        async def apply_once(event: Input) -> None:
            nonlocal applied
            applied = True
            await apply(event)

        async with self._turn:
            try:
                await self._follow(event, apply_once)
            except _FAILURES:
                self._engine.tabs.events.emit("teaching.missed", {})
                if not applied:
                    await apply(event)
        return None

    async def _follow(self, event: Input, apply: Apply) -> None:
        if isinstance(event, MouseInput):
            self._pointer = (event.x, event.y)
            await (self._press if event.type == "down" else self._release)(event, apply)
        elif isinstance(event, KeyInput | TextInput):
            await self._type(event, apply)
        elif isinstance(event, BrowserInput | DialogInput):
            self._keep_typing()
            interaction = await self._begin()
            if event.type in ("navigate", "reload", "back", "forward"):
                interaction.tab.main.asked_at = now()
            await apply(event)
            await self._conclude(interaction, _browser_action(event))
        else:
            await apply(event)

    async def _press(self, event: MouseInput, apply: Apply) -> None:
        self._keep_typing()
        self._pressed = None
        if self.state.read:
            return await self._read(Target(x=event.x, y=event.y))
        self._pressed = await self._use(Target(x=event.x, y=event.y))
        self._pressed.point = (event.x, event.y)
        return await apply(event)

    async def _release(self, event: MouseInput, apply: Apply) -> None:
        use, self._pressed = self._pressed, None
        if use is None:
            return await apply(event)
        kind, place = use.before["kind"], {"x": use.point[0], "y": use.point[1]}
        action: Params = {"type": "click", **place, "count": event.count, "modifiers": _modifiers(event.modifiers)}
        action["button"] = "left" if event.button == "none" else event.button
        if kind == "file":
            action = {"type": "upload", **place, "files": []}
        elif kind == "other" and dist(use.point, (event.x, event.y)) > _DRAG_PIXELS:
            end = await self._find(use.interaction, Target(x=event.x, y=event.y))
            if end.description != use.interaction.target or end.described["tag"] == "canvas":
                use.interaction.destination = end.description
                action = {"type": "drag", "from": place, "to": {"x": event.x, "y": event.y}}
        await apply(event)
        return await self._conclude_use(use, action)

    async def _type(self, event: KeyInput | TextInput, apply: Apply) -> None:
        key = event.key if isinstance(event, KeyInput) else ""
        if key in MODIFIER_BITS or key in ("Tab", "CapsLock", "Dead"):
            return await apply(event)
        use = await self._use(None)
        many_lines = (use.interaction.target or {}).get("tag") != "input"
        held = _modifiers(event.modifiers) if isinstance(event, KeyInput) else []
        commands = key in _COMMAND_KEYS and (not many_lines or key == "Escape" or bool({"Control", "Meta"} & {*held}))
        if use.before["kind"] == "text" and not commands:
            if not self._typing or self._typing.element != use.element:
                self._keep_typing()
                self._typing = use
            await apply(event)
            await self._read_value(self._typing)
            return None
        self._keep_typing()
        await apply(event)
        action = {"type": "press", "key": "+".join([*held, "Space" if key == " " else key])}
        if isinstance(event, TextInput):
            action = {"type": "type", "text": event.text[:10_000]}
        on_page = (use.interaction.target or {}).get("tag") in ("body", "html")
        return await self._conclude_use(use, action if on_page else action | {"ref": self._ref(use.element)})

    async def _read(self, target: Target) -> None:
        """The click names what to return, and does not reach the page."""
        interaction, rows = await self._begin(), self.state.read == "rows"
        element = (await self._find(interaction, target)).element
        if rows:
            element = Element(element.document, (await element.script.field_state())["table"] or element.id)
        await interaction.locate(Target(ref=self._ref(element)), Needs())
        self.state = Teaching(recording=True)
        self._emit(interaction, {"type": "extract", "ref": self._ref(element), "rows": rows})

    async def _begin(self) -> Interaction:
        await self._before_action()
        return Interaction(page=self._engine.parts, tab=await self._engine.tabs.current(), deadline=now() + _SETTLE_S)

    async def _find(self, interaction: Interaction, target: Target | None) -> Located:
        """Without making it the interaction's target."""
        return await locate(interaction.tab, self._engine.refs, target, Needs(), interaction.deadline)

    async def _use(self, target: Target | None) -> _Use:
        interaction = await self._begin()
        async with asyncio.timeout(_ANSWER_S), interaction.tab.unobstructed():
            found = await self._find(interaction, target)
            state = await found.element.script.field_state()
            element = Element(found.element.document, state["id"])
            await interaction.locate(Target(ref=self._ref(element)), Needs())
        return _Use(interaction, element, state, state["value"])

    async def _read_value(self, use: _Use) -> None:
        """Input reaches a page in order, so once a move of the mouse has been answered, all before it has arrived."""
        tab, (x, y) = use.interaction.tab, self._pointer
        with suppress(*_FAILURES):
            async with asyncio.timeout(_ANSWER_S), tab.unobstructed():
                await tab.session.send("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": x, "y": y})
                if use.before["kind"] != "other":
                    use.value = (await use.element.script.field_state())["value"]

    async def _conclude_use(self, use: _Use, action: Params) -> None:
        await self._read_value(use)
        kind, place = use.before["kind"], {"ref": self._ref(use.element)}
        changed = use.value != use.before["value"]
        if kind == "select":
            if changed:
                await self._conclude(use.interaction, {"type": "select", **place, "options": use.value})
        elif kind == "check" and changed:
            await self._conclude(use.interaction, {"type": "check", **place, "checked": bool(use.value)})
        else:
            await self._conclude(use.interaction, action)

    async def _conclude(self, interaction: Interaction, action: Params, *, opening: bool = False) -> None:
        interaction.sent = True
        with suppress(CellwrightError):  # The page that it led to did not load, which its outcome will say.
            await settle(interaction)
        self._emit(interaction, action, opening=opening)

    def _keep_typing(self) -> None:
        use, self._typing = self._typing, None
        if use and (use.interaction.sensitive or use.value != use.before["value"]):
            self._emit(use.interaction, {"type": "fill", "ref": self._ref(use.element), "text": "".join(use.value)})

    def _emit(self, interaction: Interaction, fields: Params, *, opening: bool = False) -> None:
        action, seq = _ACTION.validate_python(fields), self._last_seq.get() + 1
        self._last_seq.commit(seq)
        event = action_event(action, ActionResult(ok=True, seq=seq), interaction, self._engine.tabs, None)
        self._engine.tabs.events.emit("action", event | {"taught": True, "opening": opening})

    def _ref(self, element: Element) -> str:
        return self._engine.refs.name(element.document, element.id)

    def _on_event(self, kind: str, _: dict[str, Any]) -> None:
        if kind == "handoff.ended" and self.state.recording:
            self.state = Teaching()
            with suppress(CellwrightError):
                self._keep_typing()


def _modifiers(bits: int) -> list[str]:
    return [name for name in ("Control", "Meta", "Alt", "Shift") if bits & MODIFIER_BITS[name]]


def _browser_action(event: BrowserInput | DialogInput) -> Params:
    if isinstance(event, DialogInput):
        return {"type": "dialog", "accept": event.accept, "text": event.text or None}
    field = {"navigate": "url", "switch_tab": "tab"}.get(event.type)
    return {"type": event.type} | ({field: event.to} if field else {})
