"""What an approval is for: one element of one document, as it stood. The names used here outlast a node's restart."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel

from cellwright_node.approvals.risk import Stakes
from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.page.frames import Element
from cellwright_node.page.locating import Located, in_every_frame
from cellwright_node.page.tab import Tab


class Place(BaseModel):
    frame_id: str
    loader_id: str
    node_id: int


@dataclass(frozen=True)
class Scene:
    tab: Tab
    stakes: Stakes = field(default_factory=Stakes)
    element: Element | None = None
    target: Params | None = None
    form: list[list[str]] = field(default_factory=list)

    async def fingerprint(self) -> str:
        place = await place_of(self.element) if self.element else None
        page = [self.tab.target_id, self.tab.main.loaded_by, self.tab.url, repr(self.tab.dialog)]
        seen = [page, repr(place), self.target, self.form, repr(self.stakes)]
        return hashlib.sha256(json.dumps(seen).encode()).hexdigest()


async def scene_at(tab: Tab, found: Located, gesture: str, key: str = "") -> Scene:
    """`gesture` is one of those in `injected/stakes.ts`."""
    seen = await found.element.call("stakes", gesture, key)
    stakes = Stakes(seen["words"], seen["urls"], seen["question"])
    element = Element(found.element.document, seen["id"])
    return Scene(tab, stakes, element, found.description | seen["described"], seen["form"])


async def place_of(element: Element) -> Place:
    document = element.document
    described = await document.session.send("DOM.describeNode", {"objectId": await document.handle(element.id)})
    return Place(
        frame_id=document.frame.id, loader_id=document.frame.loaded_by, node_id=described["node"]["backendNodeId"]
    )


async def element_at(tab: Tab, place: Place) -> Element | None:
    frame = tab.frames.get(place.frame_id)
    if frame is None or frame.loaded_by != place.loader_id:
        return None
    with suppress(CdpError):
        if frame.parent:  # So that each frame knows its iframe.
            await in_every_frame(tab.main.document, lambda document: document.call("frames"))
        return await frame.document.adopt(place.node_id)
    return None
