"""What an approval is for: one element of one document, as it stood. The names used here outlast a node's restart."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass, field

from pydantic import BaseModel

from cellwright_node.cdp.connection import CdpError, Params
from cellwright_node.guards.risk import Consequences
from cellwright_node.page.input.locate import Located
from cellwright_node.page.model.bridge import Gesture
from cellwright_node.page.model.frame_search import in_every_frame
from cellwright_node.page.model.frames import Element
from cellwright_node.page.model.tab import Tab


class Place(BaseModel):
    frame_id: str
    loader_id: str
    node_id: int


@dataclass(frozen=True)
class TargetState:
    tab: Tab
    consequences: Consequences = field(default_factory=Consequences)
    element: Element | None = None
    target: Params | None = None
    form: list[list[str]] = field(default_factory=list)

    async def fingerprint(self) -> str:
        place = await place_of(self.element) if self.element else None
        page = [self.tab.target_id, self.tab.main.loaded_by, self.tab.url, repr(self.tab.dialog)]
        seen = [page, repr(place), self.target, self.form, repr(self.consequences)]
        return hashlib.sha256(json.dumps(seen).encode()).hexdigest()


async def state_at(tab: Tab, found: Located, gesture: Gesture, key: str = "") -> TargetState:
    seen = await found.element.script.consequences(gesture, key)
    consequences = Consequences(seen["words"], seen["urls"], seen["question"])
    element = Element(found.element.document, seen["id"])
    target = without_evidence({**found.description, **seen["described"]})
    return TargetState(tab, consequences, element, target, [*map(list, seen["form"])])


def without_evidence(description: Params) -> Params:
    """A reviewer does not see it, so a change in it, such as a new class, must not void their approval."""
    return {name: value for name, value in description.items() if name != "evidence"}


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
            await in_every_frame(tab.main.document, lambda document: document.script.frames())
        return await frame.document.adopt(place.node_id)
    return None
