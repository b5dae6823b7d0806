"""Actions of the mouse."""

from contextlib import suppress
from typing import cast

from pydantic import JsonValue

from cellwright_node.actions.handlers.context import ActionContext, handles
from cellwright_node.actions.handlers.secrets import require_no_paste
from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.input.keys import parse_modifiers
from cellwright_node.page.model.bridge import Needs
from cellwright_wire.actions import Click, Hover, MouseButton, Scroll

PRESS = Needs(enabled=True, point=True, press=True)
_POINT = Needs(point=True)


@handles(Click)
async def click(context: ActionContext, action: Click) -> None:
    modifiers = parse_modifiers(action.modifiers)
    require_no_paste(context, action.button)
    found = await context.locate(action, PRESS)
    await context.press_at(found.spot)
    context.sent = True
    if not context.guard.holds_actions:
        await context.input.click(found.spot, action.button, action.count, modifiers)
        return
    for number in range(1, action.count + 1):
        if number > 1:  # The last click may have put something else under the mouse.
            on_page = next(spot for spot in found.spots if spot.session is context.tab.session)
            count = action.count - number + 1
            rest = Click(x=on_page.x, y=on_page.y, button=action.button, count=count, modifiers=action.modifiers)
            await context.guard.before_next_click(context, found.spot, rest)
        await context.input.click(found.spot, action.button, number, modifiers, first=number)


@handles(Hover)
async def hover(context: ActionContext, action: Hover) -> None:
    modifiers = parse_modifiers(action.modifiers)
    found = await context.locate(action, _POINT)
    context.sent = True
    await context.input.move(found.spot, modifiers)


@handles(MouseButton)
async def set_button(context: ActionContext, action: MouseButton) -> None:
    require_no_paste(context, action.button)
    spot = context.input.spot
    if action.has_target:
        spot = (await context.locate(action, _POINT)).spot
    else:
        await context.arm()
    await context.press_at(spot)
    context.sent = True
    await context.input.set_button(spot, action.button, down=action.type == "mouse_down")


@handles(Scroll)
async def scroll(context: ActionContext, action: Scroll) -> JsonValue:
    """At a point it is a turn of the wheel, which maps and canvases also take. Otherwise it is exact."""
    dx, dy = action.dx, action.dy
    document, element = context.tab.main.document, None
    if action.has_target:
        found = await context.locate(action, Needs())
        document, element = found.element.document, found.element.id
        if found.spots and (dx or dy):
            await found.element.script.before_wheel(dx, dy)
            await context.input.wheel(found.spot, dx, dy)
            return cast(JsonValue, await document.script.after_wheel())
        if found.described["role"] == "iframe" and (dx or dy):
            with suppress(CdpError):
                if frame := await document.child(found.element.id):
                    document, element = frame.document, None
    context.touched.add(document)
    return cast(JsonValue, await document.script.scroll(element, dx, dy))
