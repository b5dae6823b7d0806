"""The `drag` action. It follows its destination as the page rearranges itself, and fails if nothing came of it."""

from contextlib import suppress

from cellwright_node.actions.handlers.context import ActionContext, handles, read_back
from cellwright_node.page.input.devices import Spot
from cellwright_node.page.input.locate import Located, aim_again
from cellwright_node.page.input.settle import settle
from cellwright_node.page.model.bridge import Needs
from cellwright_node.page.model.frames import RefusalError
from cellwright_wire.actions import Drag
from cellwright_wire.results import NO_EFFECT

_POINT = Needs(point=True)
_STEPS = 5
# Past the distance at which browsers and libraries take a press for a drag.
_START_PX = 12
_MAX_APPROACHES = 4
_REARRANGES_MS = 500


@handles(Drag)
async def drag(context: ActionContext, action: Drag) -> None:
    mouse = context.input
    destination = await context.locate(action.to, _POINT)
    context.target, context.destination, aimed_at = None, destination.description, context.subject
    source = await context.locate(action.source, _POINT)
    # A drag that ends where it began is a click, and one that ends on a bin deletes. One approval covers both ends.
    await context.guard.before_drag(context, source.spot, destination)
    # The innermost process that both ends are in.
    shared = {spot.session for spot in destination.spots}
    start = next(spot for spot in source.spots if spot.session in shared)
    is_freehand = action.to.x is not None or action.source.x is not None
    ends = {
        document: [end.element.id if end.element.document is document else None for end in (source, destination)]
        for document in (source.element.document, destination.element.document)
    }
    for document, (source_id, destination_id) in ends.items():
        await document.script.watch_move(source_id, destination_id, is_freehand)
    await mouse.set_button(start, "left", down=True)
    try:
        end = _in_process(destination, start)
        await mouse.move(_towards(start, end, _START_PX))
        if action.to.x is None:
            end = await _approach(context, destination, start)
        else:
            for step in range(1, _STEPS + 1):
                await mouse.move(_between(start, end, step / _STEPS))
            await mouse.move(end)  # Some targets accept a drop only after a `dragover`, which takes a second move.
    except BaseException:
        context.page.tabs.spawn(mouse.set_button(mouse.spot, "left", down=False))
        raise
    context.sent = True
    await mouse.set_button(end, "left", down=False)
    await settle(context)
    dragged, context.subject = context.subject, aimed_at
    if context.tab.obstacle or not context.settled:
        return
    wanted = [(document, None if action.to.x is not None else ids[1]) for document, ids in ends.items()]
    moves = [await read_back(document.script.has_moved(element)) for document, element in wanted]
    if all(move is False for move in moves):
        raise NO_EFFECT(
            f"{dragged} was dragged, and nothing on the page moved or changed. Drag its card or its handle."
        )


async def _approach(context: ActionContext, destination: Located, start: Spot) -> Spot:
    """It goes straight there, since each list that it crossed on the way would take the item in."""
    document, mouse, end = destination.element.document, context.input, _in_process(destination, start)
    await document.script.next_frame()  # Libraries begin a drag with their next turn.
    for _ in range(_MAX_APPROACHES):
        point = None
        with suppress(RefusalError):  # The page may have drawn the destination anew, where it was.
            point, spots = await aim_again(destination.element)
            end = next(spot for spot in spots if spot.session is start.session)
        for spot in (_towards(end, mouse.spot, 4), _towards(end, mouse.spot, 1), end):
            await mouse.move(spot)
        await document.script.settle(_REARRANGES_MS)
        if point is None or await read_back(destination.element.script.is_over(point)) is not False:
            break
    return end


def _in_process(found: Located, start: Spot) -> Spot:
    return next(spot for spot in found.spots if spot.session is start.session)


def _towards(start: Spot, end: Spot, pixels: float) -> Spot:
    return _between(start, end, pixels / max(abs(end.x - start.x), abs(end.y - start.y), pixels))


def _between(start: Spot, end: Spot, part: float) -> Spot:
    return Spot(start.session, start.x + (end.x - start.x) * part, start.y + (end.y - start.y) * part)
