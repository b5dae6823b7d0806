"""`select` on a combobox or a list that the page draws itself."""

import json

from cellwright_node.actions.handlers.context import ActionContext, read_back
from cellwright_node.actions.handlers.mouse import PRESS
from cellwright_node.page.input.keys import for_character, parse_key
from cellwright_node.page.input.locate import Located, prepare
from cellwright_node.page.input.settle import CAP_S
from cellwright_node.page.model.bridge import Needs, OptionFound
from cellwright_node.page.model.frames import Element
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.results import INVALID_VALUE, NO_EFFECT


async def choose_in_combobox(context: ActionContext, box: Located, wanted: list[str]) -> list[str]:
    if not wanted:
        raise INVALID_VALUE(f"{context.subject} takes at least one option.")
    document, labels = box.element.document, []
    for text in wanted:
        option = await _open_at(context, box, text)
        labels.append(option["label"])
        if option["id"] and not option["isChosen"]:
            await _click(context, Element(document, option["id"]))
    context.sent = True
    for label in labels:
        if await read_back(box.element.script.shows_choice(label)) is False:
            raise NO_EFFECT(f"The option {label!r} was clicked, but {context.subject} does not show it as chosen.")
    return labels


async def _open_at(context: ActionContext, box: Located, text: str) -> OptionFound:
    """Opens it, and searches it if the option is not among those that it shows at first."""
    script = box.element.script
    if not await script.before_opening():
        await _click(context, box.element)
    option = await script.option_named(text)
    if not option["id"] and not option["offered"] and not option["takesText"]:
        await context.input.press(box.session, [parse_key("ArrowDown")])
        await box.element.document.script.settle(CAP_S * 1000)
        option = await script.option_named(text)
    offered = option["offered"]
    if not option["id"] and option["takesText"] and not any(sign in text for sign in "\n\r\t"):
        search = await context.locate(None, Needs())
        await search.element.script.begin_entry(text)
        await context.input.insert(box.session, text[:-1])
        await context.input.type(box.session, [for_character(sign) for sign in text[-1:].strip()])
        await box.element.document.script.settle(CAP_S * 1000)
        option = await script.option_named(text)
    if not option["id"]:
        listed = ", ".join(
            json.dumps(label, ensure_ascii=False) for label in dict.fromkeys([*option["offered"], *offered])
        )
        raise NOT_FOUND(f"{context.subject} has no option {text[:80]!r}. It is open, and shows {listed or 'none'}.")
    return option


async def _click(context: ActionContext, element: Element) -> None:
    await context.input.click(await context.press_at((await prepare(element, PRESS)).spot))
    reply = await read_back(element.document.script.settle(CAP_S * 1000))
    if reply and (missed := reply.get("missed")):
        why = context.page.refs.spell(element.document, missed)
        raise NO_EFFECT(f"{context.subject} was not set, since what was to be clicked {why}.")
