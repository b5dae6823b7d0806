"""Actions of the mouse."""

from contextlib import suppress

from pydantic import JsonValue

from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.actions.secrets import require_no_paste
from cellwright_node.page.doing import Doing
from cellwright_node.page.frames import RefusalError
from cellwright_node.page.input import Spot
from cellwright_node.page.keys import parse_modifiers
from cellwright_node.page.locating import Needs
from cellwright_wire.actions import Click, Drag, Hover, MouseButton, Scroll

PRESS = Needs(enabled=True, point=True, press=True)
_POINT = Needs(point=True)
_DRAG_STEPS = 5
# Past the distance at which browsers and libraries take a press for a drag.
_DRAG_START_PX = 12


async def click(doing: Doing, action: Click) -> None:
    modifiers = parse_modifiers(action.modifiers)
    require_no_paste(doing, action.button)
    found = await doing.locate(action, PRESS)
    await doing.press_at(found.spot)
    doing.sent = True
    if not doing.overseer.holds_actions:
        await doing.tab.input.click(found.spot, action.button, action.count, modifiers)
        return
    for number in range(1, action.count + 1):
        if number > 1:  # The last click may have put something else under the mouse.
            on_page = next(spot for spot in found.spots if spot.session is doing.tab.session)
            count = action.count - number + 1
            rest = Click(x=on_page.x, y=on_page.y, button=action.button, count=count, modifiers=action.modifiers)
            await doing.overseer.before_next_click(doing, found.spot, rest)
        await doing.tab.input.click(found.spot, action.button, number, modifiers, first=number)


async def hover(doing: Doing, action: Hover) -> None:
    modifiers = parse_modifiers(action.modifiers)
    found = await doing.locate(action, _POINT)
    doing.sent = True
    await doing.tab.input.move(found.spot, modifiers)


async def set_button(doing: Doing, action: MouseButton) -> None:
    require_no_paste(doing, action.button)
    spot = doing.tab.input.spot
    if action.has_target:
        spot = (await doing.locate(action, _POINT)).spot
    else:
        await doing.arm()
    await doing.press_at(spot)
    doing.sent = True
    await doing.tab.input.set_button(spot, action.button, down=action.type == "mouse_down")


async def drag(doing: Doing, action: Drag) -> None:
    mouse = doing.tab.input
    destination = await doing.locate(action.to, _POINT)
    doing.target, doing.destination = None, destination.description
    source = await doing.locate(action.source, _POINT)
    # A drag that ends where it began is a click, and one that ends on a bin deletes. One approval covers both ends.
    await doing.overseer.before_drag(doing, source.spot, destination)
    # The innermost process that both ends are in.
    shared = {spot.session for spot in destination.spots}
    start = next(spot for spot in source.spots if spot.session in shared)
    await mouse.set_button(start, "left", down=True)
    try:
        end = next(spot for spot in destination.spots if spot.session is start.session)
        await mouse.move(_between(start, end, _DRAG_START_PX / max(abs(end.x - start.x), abs(end.y - start.y), 12)))
        # Reaching the source may have scrolled. If what is being dragged now hides the destination, it did not.
        with suppress(RefusalError):
            spots = (await doing.locate(action.to, _POINT)).spots
            end = next(spot for spot in spots if spot.session is start.session)
        for step in range(1, _DRAG_STEPS + 1):
            await mouse.move(_between(start, end, step / _DRAG_STEPS))
        await mouse.move(end)  # Some targets accept a drop only after a `dragover`, which takes a second move.
    except BaseException:
        doing.parts.tabs.spawn(mouse.set_button(mouse.spot, "left", down=False))
        raise
    doing.sent = True
    await mouse.set_button(end, "left", down=False)


def _between(start: Spot, end: Spot, part: float) -> Spot:
    return Spot(start.session, start.x + (end.x - start.x) * part, start.y + (end.y - start.y) * part)


async def scroll(doing: Doing, action: Scroll) -> JsonValue:
    """At a point it is a turn of the wheel, which maps and canvases also take. Otherwise it is exact."""
    dx, dy = action.dx, action.dy
    document, element = doing.tab.main.document, None
    if action.has_target:
        found = await doing.locate(action, Needs())
        document, element = found.element.document, found.element.id
        if found.spots and (dx or dy):
            await found.element.call("beforeWheel", dx, dy)
            await doing.tab.input.wheel(found.spot, dx, dy)
            wheeled: JsonValue = await document.call("afterWheel")
            return wheeled
        if found.described["role"] == "iframe" and (dx or dy):
            with suppress(CdpError):
                if frame := await document.child(found.element.id):
                    document, element = frame.document, None
    doing.touched.add(document)
    position: JsonValue = await document.call("scroll", element, dx, dy)
    return position
