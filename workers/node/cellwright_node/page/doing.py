"""One action under way: what it may use, and what is learnt as it goes."""

from dataclasses import dataclass, field

from cellwright_node.cdp.connection import Params
from cellwright_node.page.changes import now
from cellwright_node.page.downloads import Downloads
from cellwright_node.page.files import Files
from cellwright_node.page.frames import Document
from cellwright_node.page.locating import Located, Needs, locate, subject
from cellwright_node.page.network import Network
from cellwright_node.page.refs import Refs
from cellwright_node.page.tab import Tab
from cellwright_node.page.tabs import Tabs
from cellwright_wire.actions import Target


@dataclass(frozen=True)
class Parts:
    tabs: Tabs
    refs: Refs
    network: Network
    files: Files
    downloads: Downloads


@dataclass
class Doing:
    parts: Parts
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
        self.target = self.target or found.description
        self.sensitive |= found.described["sensitive"]
        self.touched.update(frame.document for frame in found.frame.lineage)
        return found

    async def arm(self) -> None:
        """For an action with no target: from now on, what the page starts is its doing."""
        self.touched.add(self.tab.main.document)
        await self.tab.main.document.call("arm")
