"""Actions that put text into a field or an editor. Each reads its result back."""

import re
from contextlib import suppress

from pydantic import JsonValue

from cellwright_node.actions.handlers.context import ActionContext, handles, read_back
from cellwright_node.actions.handlers.keyboard import before_keys, focus
from cellwright_node.actions.handlers.mouse import PRESS
from cellwright_node.actions.handlers.secrets import require_unsealed
from cellwright_node.page.input.keys import for_character, parse_chord, parse_key
from cellwright_node.page.input.locate import Located, prepare
from cellwright_node.page.input.settle import settle
from cellwright_node.page.model.bridge import Needs
from cellwright_node.page.model.frames import DocumentGoneError, Element
from cellwright_wire.actions import Fill, InsertText, Type
from cellwright_wire.results import INVALID_VALUE, NO_EFFECT

_TYPING = Needs("text", enabled=True, focus=True)
_FOCUS_MOVES_MS = 500
_INDENTED = re.compile(r"\n[ \t]")

Boxes = list[tuple[int, int]]
"""The elements that each take a part of one code, with how many characters."""


@handles(Fill)
async def fill(context: ActionContext, action: Fill) -> JsonValue:
    found, text = await context.locate(action, Needs("text", enabled=True, point=True)), _plain(action.text)
    if "\n" in text:  # An editor may take it for Enter.
        await context.guard.before_input(context, found, "paste")
    if found.editor:
        await _enter_editor(context, found)
        await context.input.press(found.session, parse_chord("Control+a"))
        return await _paste_code(context, found, text, is_all=True)
    if found.boxes and len(text.strip()) > dict(found.boxes).get(found.element.id, 0):
        return await _fill_boxes(context, found, text)
    entered = await _enter(context, found, text)
    await read_back(found.element.script.confirm_fill(entered, False))
    await settle(context)
    held = None if context.tab.obstacle else await read_back(found.element.script.confirm_fill(entered, True))
    return None if held is None else {"value": held}


@handles(InsertText)
async def insert_text(context: ActionContext, action: InsertText) -> JsonValue:
    found, text = await _caret(context, action), _plain(action.text)
    require_unsealed(found, [for_character("a")])
    if "\n" in text:
        await context.guard.before_input(context, found, "paste")
    if found.editor:
        return await _paste_code(context, found, text, is_all=False)
    rest = await found.element.script.before_insertion(text)
    context.sent = True
    await context.input.insert(found.session, text[len(text) - rest :])
    held = await read_back(found.element.script.confirm_insertion(text))
    return None if held is None else {"value": held}


@handles(Type)
async def type_text(context: ActionContext, action: Type) -> JsonValue:
    found, text = await _caret(context, action), _plain(action.text)
    if found.editor and _INDENTED.search(text):  # It would add its own indents to these.
        await context.guard.before_input(context, found, "paste")
        return await _paste_code(context, found, text, is_all=False)
    if context.tab.redactor.text(text) != text:  # Until it is whole, the page's script would not know it for a secret.
        await found.element.script.mask()
    first = found
    for n, character in enumerate(text, 1):
        chord = [for_character(character)]
        await before_keys(context, found, chord, Type(text=text[n - 1 :]))
        context.sent = n == len(text)
        await context.input.press(found.session, chord)
        if first.boxes:
            await _until_focus_rests(found)
        if character in "\t\n" and not context.sent:  # The focus may have moved: to another frame, or to a password.
            found = await context.locate(None, Needs())
    if re.search("[\t\n]", text):
        return None
    if first.boxes:
        return await _confirm_boxes(context, first, text)
    held = await read_back(first.element.script.confirm_typing(text))
    return None if held is None else {"value": held}


async def _caret(context: ActionContext, action: Type | InsertText) -> Located:
    """A field that did not have the focus is added to at its end."""
    if action.has_target and (found := await context.locate(action, Needs("text", enabled=True))).editor:
        if await _enter_editor(context, found):
            await context.input.press(found.session, parse_chord("Control+End"))
        return found
    return await focus(context, action, _TYPING)


async def _enter_editor(context: ActionContext, editor: Located) -> bool:
    """Returns whether it had to be given the focus. Some editors fill their input element only on a click."""
    if await editor.element.script.has_focus():
        return False
    await context.input.click(await context.press_at((await prepare(editor.element, PRESS)).spot))
    if not (await prepare(editor.element, _TYPING)).focused:
        raise NO_EFFECT(f"{context.subject} does not take the focus.")
    return True


async def _paste_code(context: ActionContext, editor: Located, text: str, *, is_all: bool) -> JsonValue:
    await editor.element.document.script.next_frame()  # An editor learns of a new selection with the next frame.
    context.sent = True
    if not text:
        await context.input.press(editor.session, [parse_key("Delete")] * is_all)
    elif not await editor.element.script.paste_code(text):
        await context.input.insert(editor.session, text)
    await settle(context)
    await read_back(editor.element.script.confirm_code(text, is_all))
    return None


async def _enter(context: ActionContext, field: Located, text: str) -> str:
    """Replaces what a field holds. Returns the text that it should now hold."""
    span = await field.element.script.begin_entry(text)
    if span is None:
        context.sent = True
        return text.strip()
    start, end, keys = span
    if context.tab.redactor.text(text) != text:  # A part of a secret would not be recognized and hidden.
        keys = 0
    if context.guard.holds_actions and " " in text[end - keys : end]:  # It could press whatever took the focus.
        keys = end - text.rindex(" ", start, end) - 1
    if text[start : end - keys]:
        await context.input.insert(field.session, text[start : end - keys])
    if start == end or (keys == end - start and await field.element.script.holds_text()):
        await context.input.press(field.session, [parse_key("Delete")])
    context.sent = True
    await context.input.type(field.session, [for_character(character) for character in text[end - keys : end]])
    return text


async def _fill_boxes(context: ActionContext, found: Located, text: str) -> JsonValue:
    room, document = sum(size for _, size in found.boxes), found.element.document
    code = text.strip() if len(text.strip()) == room else re.sub(r"[\W_]", "", text)
    if len(code) != room:
        raise INVALID_VALUE(
            f"{context.subject} is one of {len(found.boxes)} boxes, which take {room} characters in all."
        )
    rest = code
    for element, size in found.boxes:
        part, rest = rest[:size], rest[size:]
        await Element(document, element).script.begin_entry(part)
        context.sent = not rest
        await context.input.type(found.session, [*map(for_character, part)])
        await _until_focus_rests(found)
    return await _confirm_boxes(context, found, code)


async def _until_focus_rests(found: Located) -> None:
    with suppress(DocumentGoneError):  # The page may take a code as soon as it is whole.
        await found.element.document.script.settle(_FOCUS_MOVES_MS)


async def _confirm_boxes(context: ActionContext, found: Located, code: str) -> JsonValue:
    script = found.element.document.script
    if await read_back(script.boxes_hold([element for element, _ in found.boxes], code)) is False:
        raise NO_EFFECT(f"{context.subject} is one of several boxes, which did not take all of the text. Use fill.")
    return None


def _plain(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
