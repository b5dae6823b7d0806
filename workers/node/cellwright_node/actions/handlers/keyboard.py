"""Keys, the focus that they go to, and the clipboard."""

from pydantic import JsonValue

from cellwright_node.actions.handlers.context import ActionContext, handles
from cellwright_node.actions.handlers.mouse import PRESS
from cellwright_node.actions.handlers.secrets import require_unsealed
from cellwright_node.page.input.keys import MODIFIER_BITS, KeyCap, parse_chord
from cellwright_node.page.input.locate import Located
from cellwright_node.page.model.bridge import Copied, Gesture, Needs
from cellwright_wire.actions import Clipboard, Key, Target, Type
from cellwright_wire.results import INVALID_VALUE, WRONG_ELEMENT

_GESTURES: dict[str, Gesture] = {"Enter": "enter", " ": "space", "Delete": "erase", "Backspace": "erase"}


@handles(Key)
async def key(context: ActionContext, action: Key) -> None:
    found = await focus(context, action, Needs(enabled=True, focus=True))
    chord = parse_chord(action.key)
    await before_keys(context, found, chord)
    if action.type != "key_up" and _pastes({cap.key.lower() for cap in chord} | context.input.held_modifiers):
        await context.page.clipboard.before_paste(found.element.document)
    context.sent = True
    if action.type == "press":
        await context.input.press(found.session, chord)
    else:
        await context.input.set_keys(found.session, chord, down=action.type == "key_down")


@handles(Clipboard)
async def clipboard(context: ActionContext, action: Clipboard) -> JsonValue:
    context.settled = True
    if action.text is None:
        return {"text": context.page.clipboard.contents["text"]}
    context.page.clipboard.keep(Copied(text=action.text, html=""), None)
    return None


def _pastes(keys: set[str]) -> bool:
    return bool("v" in keys and keys & {"control", "meta"}) or keys >= {"shift", "insert"}


async def focus(context: ActionContext, target: Target, needs: Needs) -> Located:
    found = await context.locate(target, needs)
    if target.has_target and not found.focused:
        # A canvas or a custom editor takes the focus by a click.
        if needs.field is None:
            raise WRONG_ELEMENT(f"{context.subject} does not take the focus. Click it, then press with no target.")
        await context.input.click(await context.press_at((await context.locate(target, PRESS)).spot))
        return await context.locate(None, Needs())
    return found


async def before_keys(context: ActionContext, found: Located, chord: list[KeyCap], rest: Type | None = None) -> None:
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
