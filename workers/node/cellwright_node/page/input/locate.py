"""Turns a target into an element that is ready for input. Every action finds its element through here."""

import re
from dataclasses import dataclass, field

from cellwright_node.cdp.connection import CdpSession, Params
from cellwright_node.events.redactor import MARK
from cellwright_node.page.input.devices import Spot
from cellwright_node.page.input.named import find_named, mention
from cellwright_node.page.model.bridge import Described, Matches, Needs, Point, Prepared
from cellwright_node.page.model.frame_search import MAX_FRAME_DEPTH, in_every_frame
from cellwright_node.page.model.frames import Document, DocumentGoneError, Element, Frame, RefusalError
from cellwright_node.page.model.refs import Refs, stale
from cellwright_node.page.model.tab import Tab
from cellwright_wire.actions import Target
from cellwright_wire.errors import INVALID_REQUEST, NOT_FOUND
from cellwright_wire.results import AMBIGUOUS, NOT_VISIBLE


@dataclass(frozen=True)
class Located:
    element: Element
    described: Described
    focused: bool
    sealed: bool
    """Whether it holds a value from the vault."""
    spots: list[Spot]
    """The same point in the element's own process and in each that surrounds it. Empty if none was needed."""
    editor: bool = False
    """Whether it takes the input of a code editor."""
    boxes: list[tuple[int, int]] = field(default_factory=list)
    """If it is part of a row of boxes for one code: each box, and how many characters that takes."""

    @property
    def spot(self) -> Spot:
        return self.spots[0]

    @property
    def frame(self) -> Frame:
        return self.element.document.frame

    @property
    def session(self) -> CdpSession:
        return self.element.document.session

    @property
    def description(self) -> Params:
        """Role, name, surroundings and the frames that it is in, outermost first."""
        frames = [{"url": frame.url, "name": frame.name} for frame in self.frame.lineage[1:]]
        return {**self.described, "frames": frames, "origin": self.frame.origin}


def subject(target: Target | None) -> str:
    """How a message refers to a target."""
    if target is None or not target.has_target:
        return "The focused element"
    if target.target:
        return f"The {mention(target.target)}"
    if target.selector:
        return f"The selector {target.selector[:200]!r}"
    return target.ref or f"The point ({target.x:g}, {target.y:g})"


async def locate(tab: Tab, refs: Refs, target: Target | None, needs: Needs, deadline: float) -> Located:
    """With no target, it is whatever has the focus."""
    try:
        return await _locate(tab, refs, target, needs, deadline)
    except DocumentGoneError:
        if target and target.ref:
            raise stale(target.ref) from None
    # The page was already on its way to another.
    await tab.main.document.script.parsed()
    return await _locate(tab, refs, target, needs, deadline)


async def locate_spot(tab: Tab, spot: Spot) -> Located:
    """What the mouse is on."""
    in_process = [frame for frame in tab.frames.values() if frame.document.session is spot.session]
    outermost = min(in_process, key=lambda frame: len(frame.lineage), default=tab.main)
    return await _descend(outermost.document, Needs(), (spot.x, spot.y))


async def query(document: Document, selector: str) -> Matches:
    """A selector that tests part of an attribute could spell out a secret that the page has put in one."""
    if document.frame.redactor.guards and re.search(r"\[.*[~|^$*]", selector, re.DOTALL):
        why = "tests part of an attribute, and one here holds a value from the vault. Use a ref"
        if MARK in await document.script.attributes():
            raise RefusalError(document, INVALID_REQUEST.name, why)
    return await document.script.query(selector)


async def _locate(tab: Tab, refs: Refs, target: Target | None, needs: Needs, deadline: float) -> Located:
    if target is None or not target.has_target:
        return await _descend(tab.main.document, needs, None)
    if target.x is not None and target.y is not None:
        return await _descend(tab.main.document, needs, (target.x, target.y))
    if target.target:
        return await prepare(await find_named(tab, refs, target.target, deadline), needs)
    return await prepare(refs.find(target.ref) if target.ref else await _select(tab, refs, target), needs)


async def prepare(element: Element, needs: Needs) -> Located:
    reply = await element.script.prepare(needs)
    return _located(element.document, reply, await _climb(element.document, reply["point"]) if reply["point"] else [])


async def aim_again(element: Element) -> tuple[Point, list[Spot]]:
    """Where a drag's destination is now, in its own document and in each process."""
    point = await element.script.aim_again()
    return point, await _climb(element.document, point)


def _located(document: Document, reply: Prepared, spots: list[Spot]) -> Located:
    element, described = Element(document, reply["id"]), reply["described"]
    return Located(element, described, reply["focused"], reply["sealed"], spots, reply["editor"], reply["boxes"])


async def _select(tab: Tab, refs: Refs, target: Target) -> Element:
    """A visible match in the page itself wins. Only failing that are its frames searched."""
    main, selector = tab.main.document, target.selector or ""
    answers: list[tuple[Document, Matches]] = [(main, await query(main, selector))]
    if not answers[0][1]["shown"] and tab.main.children:
        answers = await in_every_frame(main, lambda document: query(document, selector))
    matches = [found for found in answers if found[1]["shown"]] or [found for found in answers if found[1]["count"]]
    count = sum(found["count"] for _, found in matches)
    if count == 0:
        raise NOT_FOUND(f"{subject(target)} matches nothing. Take a snapshot, or wait for it first.")
    if count > 1:
        listed = [refs.spell(d, text) for d, found in matches for text in found["mentions"] or [f"<#{found['id']}>"]]
        raise AMBIGUOUS(f"{subject(target)} matches {count} elements: {', '.join(listed[:5])}. Use a ref.")
    return Element(matches[0][0], matches[0][1]["id"])


async def _climb(document: Document, point: Point) -> list[Spot]:
    """Hit-tests each iframe on the way out, since a frame cannot see what its parent draws over it."""
    spots = []
    while document.frame.parent:
        owner = document.frame.owner
        if owner is None:
            raise DocumentGoneError("locate", "the frame has lost its place")
        if owner.document.session is not document.session:
            spots.append(Spot(document.session, *point))
        document, point = owner.document, await owner.script.out_of_frame(point)
    return [*spots, Spot(document.session, *point)]


async def _descend(document: Document, needs: Needs, point: Point | None) -> Located:
    spots: list[Spot] = []
    for _ in range(MAX_FRAME_DEPTH):
        if point and not (spots and spots[0].session is document.session):
            spots.insert(0, Spot(document.session, *point))
        reply = await (document.script.prepare_at(point, needs) if point else document.script.prepare_focused(needs))
        if "frame" not in reply:
            return _located(document, reply, spots)
        if (child := await document.child(reply["frame"])) is None:
            break
        document, point = child.document, reply.get("point")
    raise NOT_VISIBLE("The frame there has not loaded. Wait, then try again.")
