"""Actions on fields. Each reads its result back, and fails if the page did not take it."""

from contextlib import suppress
from dataclasses import replace

from pydantic import JsonValue

from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.actions.pointing import PRESS
from cellwright_node.page.actions.secrets import require_unsealed
from cellwright_node.page.doing import Doing
from cellwright_node.page.frames import DocumentGoneError, Element, RefusalError
from cellwright_node.page.keys import MODIFIER_BITS, KeyCap, for_character, parse_chord, parse_key
from cellwright_node.page.locating import Located, Needs
from cellwright_node.page.settling import settle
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
_GESTURES = {"Enter": "enter", " ": "space", "Delete": "erase", "Backspace": "erase"}


async def fill(doing: Doing, action: Fill) -> JsonValue:
    found = await doing.locate(action, Needs("text", enabled=True, point=True))
    if "\n" in _plain(action.text):  # An editor may take it for Enter.
        await doing.overseer.before_input(doing, found, "paste")
    return await enter(doing, found, _plain(action.text))


async def enter(doing: Doing, field: Located, text: str) -> JsonValue:
    """Replaces what a field holds. Returns what it then holds, if the page has reformatted the text."""
    span = await field.element.call("beginEntry", text)
    rest = None if span is None else text[slice(*span)]
    doing.sent = True
    if rest:
        await doing.tab.input.insert(field.session, rest)
    elif rest is not None:
        await doing.tab.input.press(field.session, [parse_key("Delete")])
    held = await _read_back(field.element, "confirmFill", text if rest is not None else text.strip())
    return None if held is None else {"value": held}


async def type_text(doing: Doing, action: Type) -> None:
    found = await _focus(doing, action, Needs("text", enabled=True, focus=True))
    text = _plain(action.text)
    for n, character in enumerate(text, 1):
        chord = [for_character(character)]
        await _before_keys(doing, found, chord, Type(text=text[n - 1 :]))
        doing.sent = n == len(text)
        await doing.tab.input.press(found.session, chord)
        if character in "\t\n" and not doing.sent:  # The focus may have moved: to another frame, or to a password.
            found = await doing.locate(None, Needs())


async def key(doing: Doing, action: Key) -> None:
    found = await _focus(doing, action, Needs(enabled=True, focus=True))
    chord = parse_chord(action.key)
    await _before_keys(doing, found, chord)
    doing.sent = True
    if action.type == "press":
        await doing.tab.input.press(found.session, chord)
    else:
        await doing.tab.input.set_keys(found.session, chord, down=action.type == "key_down")


async def select(doing: Doing, action: Select) -> JsonValue:
    try:
        found = await doing.locate(action, Needs("select", enabled=True, point=True))
    except RefusalError as refusal:
        # Libraries hide the select, and draw a stand-in that follows it.
        if refusal.code != "not_visible":
            raise
        found = await doing.locate(action, Needs("select", enabled=True))
    if doing.overseer.weighs_input:
        await doing.overseer.before_choice(doing, found, await found.element.call("labelsFor", action.options))
    doing.sent = True
    labels: JsonValue = await found.element.call("choose", action.options)
    await settle(doing)
    if await _read_back(found.element, "chosenIn") not in (None, labels):
        raise NO_EFFECT(f"{doing.subject} went back to its earlier choice.")
    return labels


async def check(doing: Doing, action: Check) -> None:
    found = await doing.locate(action, Needs("check"))
    if await found.element.call("isTicked", action.checked):
        return
    found = await doing.locate(action, replace(PRESS, field="check"))
    await doing.press_at(found.spot)
    doing.sent = True
    await doing.tab.input.click(found.spot)
    await settle(doing)
    if not doing.tab.obstacle and await _read_back(found.element, "isTicked", action.checked) is False:
        raise NO_EFFECT(f"{doing.subject} was clicked, but is still {'unchecked' if action.checked else 'checked'}.")


async def upload(doing: Doing, action: Upload) -> None:
    paths = [await doing.parts.files.offer(file_id) for file_id in action.files]
    found = await doing.locate(action, Needs("file", enabled=True))
    if await found.element.call("takesFiles", len(paths)):
        field: Params = {"objectId": await found.element.document.handle(found.element.id)}
    elif chooser := await _open_chooser(doing, found := await doing.locate(action, PRESS)):
        if len(paths) > 1 and chooser["mode"] == "selectSingle":
            raise WRONG_ELEMENT(f"{doing.subject} takes one file.")
        field = {"backendNodeId": chooser["backendNodeId"]}
    else:
        await _drop(doing, found, paths)
        return
    doing.sent = True
    await found.session.send("DOM.setFileInputFiles", field | {"files": paths})
    if "objectId" in field and await _read_back(found.element, "tookFiles", len(paths)) is False:
        raise NO_EFFECT(f"{doing.subject} did not take the files.")


async def _drop(doing: Doing, zone: Located, paths: list[str]) -> None:
    document, mouse = zone.element.document, doing.tab.input
    await document.call("watchDrag")
    await mouse.drag_files(zone.spot, paths, "dragEnter", "dragOver")
    if not await document.call("takesDrop"):
        await mouse.drag_files(zone.spot, paths, "dragCancel")
        raise WRONG_ELEMENT(f"{doing.subject} is no file input, opens no file chooser and takes no dropped file.")
    doing.sent = True
    await mouse.drag_files(zone.spot, paths, "drop")


async def _open_chooser(doing: Doing, button: Located) -> Params | None:
    opened: list[Params] = []
    stop = button.session.on("Page.fileChooserOpened", opened.append)
    try:
        await button.session.send("Page.setInterceptFileChooserDialog", {"enabled": True})
        await doing.tab.input.click(await doing.press_at(button.spot))
        if not opened:
            await button.element.document.call("settle", _CHOOSER_OPENS_S * 1000)
        return opened[0] if opened else None
    finally:
        stop()
        with suppress(CdpError):
            await button.session.post("Page.setInterceptFileChooserDialog", {"enabled": False})


async def _focus(doing: Doing, target: Target, needs: Needs) -> Located:
    found = await doing.locate(target, needs)
    if target.has_target and not found.focused:
        # A canvas or a custom editor takes the focus by a click.
        if needs.field is None:
            raise WRONG_ELEMENT(f"{doing.subject} does not take the focus. Click it, then press with no target.")
        await doing.tab.input.click(await doing.press_at((await doing.locate(target, PRESS)).spot))
        return await doing.locate(None, Needs())
    return found


async def _before_keys(doing: Doing, found: Located, chord: list[KeyCap], rest: Type | None = None) -> None:
    require_unsealed(found, chord)
    if not doing.overseer.weighs_input:
        return
    keys = [cap.key for cap in chord]
    has_alt = "Alt" in keys or doing.tab.input.holds_alt
    weighed = [key for key in keys if key in _GESTURES or (has_alt and len(key) == 1)]
    if weighed and len([key for key in keys if key not in MODIFIER_BITS]) > 1:
        raise INVALID_VALUE("Under an approvals policy, a chord has one key besides its modifiers.")
    for key in weighed:  # The page may have moved the focus since the last key.
        focused = await doing.locate(None, Needs())
        await doing.overseer.before_input(doing, focused, _GESTURES.get(key, "shortcut"), key, rest)


async def _read_back(element: Element, name: str, *arguments: object) -> JsonValue:
    """None if the page has moved on, as it may have because of the action itself."""
    try:
        value: JsonValue = await element.call(name, *arguments)
    except DocumentGoneError:
        return None
    except RefusalError as refusal:
        if refusal.code != STALE_REF.name:
            raise
        return None
    return value


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
