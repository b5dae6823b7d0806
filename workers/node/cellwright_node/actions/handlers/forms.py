"""Actions on fields. Each reads its result back, and fails if the page did not take it."""

from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

from pydantic import JsonValue

from cellwright_node.actions.handlers.context import ActionContext, handles
from cellwright_node.actions.handlers.mouse import PRESS
from cellwright_node.actions.handlers.secrets import require_unsealed
from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.input.keys import MODIFIER_BITS, KeyCap, for_character, parse_chord, parse_key
from cellwright_node.page.input.locate import Located
from cellwright_node.page.input.settle import settle
from cellwright_node.page.model.bridge import Gesture, Needs
from cellwright_node.page.model.frames import DocumentGoneError, RefusalError
from cellwright_wire.actions import (
    INVALID_VALUE,
    NO_EFFECT,
    STALE_REF,
    WRONG_ELEMENT,
    Check,
    Fill,
    Key,
    Select,
    Target,
    Type,
    Upload,
)

_CHOOSER_OPENS_S = 2
T = TypeVar("T")

_GESTURES: dict[str, Gesture] = {"Enter": "enter", " ": "space", "Delete": "erase", "Backspace": "erase"}


@handles(Fill)
async def fill(context: ActionContext, action: Fill) -> JsonValue:
    found = await context.locate(action, Needs("text", enabled=True, point=True))
    if "\n" in _plain(action.text):  # An editor may take it for Enter.
        await context.guard.before_input(context, found, "paste")
    return await enter(context, found, _plain(action.text))


async def enter(context: ActionContext, field: Located, text: str) -> JsonValue:
    """Replaces what a field holds. Returns what it then holds, if the page has reformatted the text."""
    span = await field.element.script.begin_entry(text)
    rest = None if span is None else text[slice(*span)]
    context.sent = True
    if rest:
        await context.input.insert(field.session, rest)
    elif rest is not None:
        await context.input.press(field.session, [parse_key("Delete")])
    held = await _read_back(field.element.script.confirm_fill(text if rest is not None else text.strip()))
    return None if held is None else {"value": held}


@handles(Type)
async def type_text(context: ActionContext, action: Type) -> None:
    found = await _focus(context, action, Needs("text", enabled=True, focus=True))
    text = _plain(action.text)
    if context.tab.redactor.text(text) != text:  # Until it is whole, the page's script would not know it for a secret.
        await found.element.script.mask()
    for n, character in enumerate(text, 1):
        chord = [for_character(character)]
        await _before_keys(context, found, chord, Type(text=text[n - 1 :]))
        context.sent = n == len(text)
        await context.input.press(found.session, chord)
        if character in "\t\n" and not context.sent:  # The focus may have moved: to another frame, or to a password.
            found = await context.locate(None, Needs())


@handles(Key)
async def key(context: ActionContext, action: Key) -> None:
    found = await _focus(context, action, Needs(enabled=True, focus=True))
    chord = parse_chord(action.key)
    await _before_keys(context, found, chord)
    context.sent = True
    if action.type == "press":
        await context.input.press(found.session, chord)
    else:
        await context.input.set_keys(found.session, chord, down=action.type == "key_down")


@handles(Select)
async def select(context: ActionContext, action: Select) -> JsonValue:
    try:
        found = await context.locate(action, Needs("select", enabled=True, point=True))
    except RefusalError as refusal:
        # Libraries hide the select, and draw a stand-in that follows it.
        if refusal.code != "not_visible":
            raise
        found = await context.locate(action, Needs("select", enabled=True))
    if context.guard.weighs_input:
        await context.guard.before_choice(context, found, await found.element.script.labels_for(action.options))
    context.sent = True
    labels = await found.element.script.choose(action.options)
    await settle(context)
    if await _read_back(found.element.script.chosen_in()) not in (None, labels):
        raise NO_EFFECT(f"{context.subject} went back to its earlier choice.")
    return [*labels]


@handles(Check)
async def check(context: ActionContext, action: Check) -> None:
    found = await context.locate(action, Needs("check"))
    if await found.element.script.is_ticked(action.checked):
        return
    found = await context.locate(action, replace(PRESS, field="check"))
    await context.press_at(found.spot)
    context.sent = True
    await context.input.click(found.spot)
    await settle(context)
    if not context.tab.obstacle and await _read_back(found.element.script.is_ticked(action.checked)) is False:
        raise NO_EFFECT(f"{context.subject} was clicked, but is still {'unchecked' if action.checked else 'checked'}.")


@handles(Upload)
async def upload(context: ActionContext, action: Upload) -> None:
    paths = [await context.page.files.offer(file_id) for file_id in action.files]
    found = await context.locate(action, Needs("file", enabled=True))
    if await found.element.script.takes_files(len(paths)):
        field: Params = {"objectId": await found.element.document.handle(found.element.id)}
    elif chooser := await _open_chooser(context, found := await context.locate(action, PRESS)):
        if len(paths) > 1 and chooser["mode"] == "selectSingle":
            raise WRONG_ELEMENT(f"{context.subject} takes one file.")
        field = {"backendNodeId": chooser["backendNodeId"]}
    else:
        await _drop(context, found, paths)
        return
    context.sent = True
    await found.session.send("DOM.setFileInputFiles", field | {"files": paths})
    if "objectId" in field and await _read_back(found.element.script.took_files(len(paths))) is False:
        raise NO_EFFECT(f"{context.subject} did not take the files.")


async def _drop(context: ActionContext, zone: Located, paths: list[str]) -> None:
    document, mouse = zone.element.document, context.input
    await document.script.watch_drag()
    await mouse.drag_files(zone.spot, paths, "dragEnter", "dragOver")
    if not await document.script.takes_drop():
        await mouse.drag_files(zone.spot, paths, "dragCancel")
        raise WRONG_ELEMENT(f"{context.subject} is no file input, opens no file chooser and takes no dropped file.")
    context.sent = True
    await mouse.drag_files(zone.spot, paths, "drop")


async def _open_chooser(context: ActionContext, button: Located) -> Params | None:
    opened: list[Params] = []
    stop = button.session.on("Page.fileChooserOpened", opened.append)
    try:
        await button.session.send("Page.setInterceptFileChooserDialog", {"enabled": True})
        await context.input.click(await context.press_at(button.spot))
        if not opened:
            await button.element.document.script.settle(_CHOOSER_OPENS_S * 1000)
        return opened[0] if opened else None
    finally:
        stop()
        with suppress(CdpError):
            await button.session.post("Page.setInterceptFileChooserDialog", {"enabled": False})


async def _focus(context: ActionContext, target: Target, needs: Needs) -> Located:
    found = await context.locate(target, needs)
    if target.has_target and not found.focused:
        # A canvas or a custom editor takes the focus by a click.
        if needs.field is None:
            raise WRONG_ELEMENT(f"{context.subject} does not take the focus. Click it, then press with no target.")
        await context.input.click(await context.press_at((await context.locate(target, PRESS)).spot))
        return await context.locate(None, Needs())
    return found


async def _before_keys(context: ActionContext, found: Located, chord: list[KeyCap], rest: Type | None = None) -> None:
    require_unsealed(found, chord)
    if not context.guard.weighs_input:
        return
    keys = [cap.key for cap in chord]
    has_alt = "Alt" in keys or context.input.holds_alt
    weighed = [key for key in keys if key in _GESTURES or (has_alt and len(key) == 1)]
    if weighed and len([key for key in keys if key not in MODIFIER_BITS]) > 1:
        raise INVALID_VALUE("Under an approvals policy, a chord has one key besides its modifiers.")
    for key in weighed:  # The page may have moved the focus since the last key.
        focused = await context.locate(None, Needs())
        await context.guard.before_input(context, focused, _GESTURES.get(key, "shortcut"), key, rest)


async def _read_back(reading: Awaitable[T]) -> T | None:
    """None if the page has moved on, as it may have because of the action itself."""
    try:
        return await reading
    except DocumentGoneError:
        return None
    except RefusalError as refusal:
        if refusal.code != STALE_REF.name:
            raise
        return None


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
