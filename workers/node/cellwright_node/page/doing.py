"""One action under way: what it may use, and what is learnt as it goes."""

from dataclasses import dataclass, field
from typing import Protocol

from cellwright_node.cdp.connection import Params
from cellwright_node.page.changes import now
from cellwright_node.page.downloads import Downloads
from cellwright_node.page.files import Files
from cellwright_node.page.frames import Document
from cellwright_node.page.input import Spot
from cellwright_node.page.locating import Located, Needs, locate, subject
from cellwright_node.page.network import Network
from cellwright_node.page.refs import Refs
from cellwright_node.page.tab import Tab
from cellwright_node.page.tabs import Tabs
from cellwright_protocol.holds import Secret
from cellwright_wire.actions import Action, FillCredential, Target


@dataclass(frozen=True)
class Parts:
    tabs: Tabs
    refs: Refs
    network: Network
    files: Files
    downloads: Downloads


class Overseer(Protocol):
    """What an action must ask before it touches the page. Each method raises if it may not go on."""

    @property
    def weighs_input(self) -> bool: ...

    @property
    def holds_actions(self) -> bool: ...

    async def begin(self, doing: "Doing", action: Action) -> None: ...

    def aims_at(self, found: Located) -> None: ...

    async def before_input(
        self, doing: "Doing", where: Located | Spot, gesture: str, key: str = "", rest: Action | None = None
    ) -> None:
        """`rest` is what is left of an action that has done a part of its work."""

    async def before_next_click(self, doing: "Doing", spot: Spot, rest: Action) -> None: ...

    async def before_drag(self, doing: "Doing", start: Spot, destination: Located) -> None: ...

    async def before_choice(self, doing: "Doing", found: Located, labels: list[str]) -> None: ...

    async def fetch_secret(
        self, doing: "Doing", action: FillCredential, field: Located, origin: str, is_password_input: bool
    ) -> Secret: ...


@dataclass
class Doing:
    parts: Parts
    overseer: Overseer
    tab: Tab
    deadline: float
    last_started: float
    """When the last action that was not a `wait` began."""
    started: float = field(default_factory=now)
    subject: str = "The page"
    target: Params | None = None
    """Its description, once it has been found."""
    destination: Params | None = None
    sensitive: bool = False
    touched: set[Document] = field(default_factory=set)
    sent: bool = False
    """Whether all of its input is on its way. From then on it has happened, whatever the page does next."""
    settled: bool | None = None

    async def locate(self, target: Target | None, needs: Needs) -> Located:
        self.subject = subject(target)
        found = await locate(self.tab, self.parts.refs, target, needs)
        self.overseer.aims_at(found)
        self.target = self.target or found.description
        self.sensitive |= found.described["sensitive"]
        self.touched.update(frame.document for frame in found.frame.lineage)
        return found

    async def press_at(self, spot: Spot) -> Spot:
        """The spot, once a mouse button may go down or up there."""
        await self.overseer.before_input(self, spot, "click")
        return spot

    async def arm(self) -> None:
        """For an action with no target: from now on, what the page starts is its doing."""
        self.touched.add(self.tab.main.document)
        await self.tab.main.document.call("arm")
