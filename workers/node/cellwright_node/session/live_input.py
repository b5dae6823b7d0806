"""A person's mouse and keyboard, passed to the active tab as they come."""

import asyncio
from contextlib import suppress
from math import dist

from cellwright_node.cdp.connection import CdpError, Command, Params
from cellwright_node.page.input.keys import MODIFIER_BITS
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_node.session.live_prompts import PagePrompts
from cellwright_wire.hosts import normalize_url
from cellwright_wire.live import (
    BrowserInput,
    DialogInput,
    FilesInput,
    Input,
    KeyInput,
    MouseInput,
    PickInput,
    SignInInput,
    TextInput,
)

_MOUSE = {"move": "mouseMoved", "down": "mousePressed", "up": "mouseReleased", "wheel": "mouseWheel"}
_SHORTCUT = MODIFIER_BITS["Control"] | MODIFIER_BITS["Meta"]
_EDITS = {"a": "selectAll", "c": "copy", "x": "cut", "z": "undo", "Z": "redo", "y": "redo"}
_MAX_UNANSWERED = 256
_LAST_ACTION_S = 5
_DRAG_START_PX = 4
_PACED_MOVES = 4
_ANSWER_S = 0.5


class PersonInput:
    def __init__(self, tabs: Tabs, prompts: PagePrompts) -> None:
        self._tabs = tabs
        self._prompts = prompts
        self._unanswered: dict[Tab, set[asyncio.Future[Params]]] = {}
        self._held_until = 0.0
        self._pressed_at = (0.0, 0.0)
        self._dragged = 0

    def hold(self) -> None:
        """Lets the agent's action that is under way end first. A click in the middle of its typing would spoil that."""
        self._held_until = now() + _LAST_ACTION_S

    async def wait_turn(self) -> None:
        if self._tabs.acting:
            await self._tabs.changes.until(lambda: not self._tabs.acting, self._held_until)

    async def apply(self, event: Input) -> None:
        """Waits for no reply from the page, since one that opens a dialog gives none until that is answered."""
        await self._prompts.start()  # A hand-off outlasts a restart of the node.
        tab = await self._tabs.current()
        with suppress(CdpError):
            if isinstance(event, BrowserInput):
                await self._steer(tab, event)
            elif isinstance(event, FilesInput):
                await self._prompts.answer_chooser(accept=event.accept)
            elif isinstance(event, SignInInput):
                await self._prompts.sign_in(tab, event)
            elif isinstance(event, PickInput):
                await self._prompts.pick(event.value)
            elif isinstance(event, DialogInput):
                await tab.session.post(
                    "Page.handleJavaScriptDialog", {"accept": event.accept, "promptText": event.text}
                )
            elif not tab.obstacle:
                if isinstance(event, MouseInput):
                    await self._pace_drag(tab, event)
                await self._send(tab, _commands(event))

    async def _pace_drag(self, tab: Tab, event: MouseInput) -> None:
        """The browser loses a native drag if its first moves or its release overtake the events before them."""
        if event.type == "down":
            self._pressed_at, self._dragged = (event.x, event.y), 0
        elif event.type == "move" and event.buttons:
            self._dragged += dist(self._pressed_at, (event.x, event.y)) >= _DRAG_START_PX
        begins = event.type == "move" and event.buttons and self._dragged <= _PACED_MOVES
        if self._dragged and (begins or event.type == "up") and (waiting := self._unanswered.get(tab)):
            await asyncio.wait(waiting, timeout=_ANSWER_S)

    async def _send(self, tab: Tab, commands: list[Command]) -> None:
        self._unanswered = {other: waiting for other, waiting in self._unanswered.items() if waiting}
        waiting = self._unanswered.setdefault(tab, set())
        # A busy page holds the sender back. A hung one loses the input, so that it can still be reloaded.
        if len(waiting) >= _MAX_UNANSWERED:
            await asyncio.wait(waiting, timeout=0.05, return_when=asyncio.FIRST_COMPLETED)
        if len(waiting) < _MAX_UNANSWERED:
            for reply in await tab.session.post_all(commands):
                waiting.add(reply)
                reply.add_done_callback(waiting.discard)

    async def _steer(self, tab: Tab, event: BrowserInput) -> None:
        if event.type == "switch_tab":
            self._tabs.activate(self._tabs.all.get(event.to, tab))
        elif event.type == "close_tab":
            await self._tabs.shut(self._tabs.get(event.to))
        elif event.type == "reload":
            await tab.session.post("Page.reload")
        elif event.type == "navigate":
            await tab.session.post("Page.navigate", {"url": normalize_url(event.to)})
        else:
            history = await tab.session.send("Page.getNavigationHistory")
            index = history["currentIndex"] + (1 if event.type == "forward" else -1)
            if 0 <= index < len(history["entries"]):
                await tab.session.post("Page.navigateToHistoryEntry", {"entryId": history["entries"][index]["id"]})


def _commands(event: MouseInput | KeyInput | TextInput) -> list[Command]:
    if isinstance(event, MouseInput):
        mouse = event.model_dump(include={"x", "y", "button", "buttons", "modifiers"})
        mouse |= {"type": _MOUSE[event.type], "deltaX": event.dx, "deltaY": event.dy}
        return [("Input.dispatchMouseEvent", mouse | {"clickCount": event.count * (event.type in ("down", "up"))})]
    if isinstance(event, KeyInput):
        return [_key(event)]
    if len(event.text) == 1 and event.text.isprintable():  # Fields for one-time codes listen for keys.
        return [_key(KeyInput(type="key_down", key=event.text)), _key(KeyInput(type="key_up", key=event.text))]
    return [("Input.insertText", {"text": event.text})]


def _key(event: KeyInput) -> Command:
    down, shortcut = event.type == "key_down", event.modifiers & _SHORTCUT
    text = "\r" if event.key == "Enter" else event.key if len(event.key) == 1 else ""
    text = text if down and not shortcut else ""
    return "Input.dispatchKeyEvent", {
        "type": "keyUp" if not down else "keyDown" if text else "rawKeyDown",
        "key": event.key,
        "code": event.code,
        "windowsVirtualKeyCode": event.key_code,
        "modifiers": event.modifiers,
        "text": text,
        # Named outright, since the viewer's system may not be the browser's.
        "commands": [_EDITS[event.key]] if down and shortcut and event.key in _EDITS else [],
    }
