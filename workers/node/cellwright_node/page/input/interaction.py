"""One action's use of a page: what it found, what it touched, and how far it got."""

from dataclasses import dataclass, field

from cellwright_node.cdp.connection import Params
from cellwright_node.page.input.devices import Input
from cellwright_node.page.input.locate import Located, locate, subject
from cellwright_node.page.model.bridge import Needs
from cellwright_node.page.model.challenges import Challenges
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.clipboard import Clipboard
from cellwright_node.page.model.downloads import Downloads
from cellwright_node.page.model.early_view import EarlyView
from cellwright_node.page.model.files import Files
from cellwright_node.page.model.frames import Document, Element
from cellwright_node.page.model.network import Network
from cellwright_node.page.model.refs import Refs
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_wire.actions import Action, Target


@dataclass
class PageParts:
    """What an action may use."""

    tabs: Tabs
    refs: Refs
    network: Network
    files: Files
    downloads: Downloads
    challenges: Challenges
    clipboard: Clipboard = field(default_factory=Clipboard)
    last_target: Element | None = None
    """What the batch under way last acted on."""
    _inputs: dict[Tab, Input] = field(default_factory=dict)

    def input_of(self, tab: Tab) -> Input:
        """Its mouse and keyboard, which stay as the last action left them."""
        if tab not in self._inputs:
            self._inputs = {other: held for other, held in self._inputs.items() if not other.closed}
            self._inputs[tab] = Input(tab.session, taps=self.tabs.has_touch)
        return self._inputs[tab]


@dataclass(kw_only=True)
class Interaction:
    page: PageParts
    tab: Tab
    deadline: float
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
    early_view: EarlyView | None = None
    """Set when its settling is the last thing before a snapshot."""

    @property
    def input(self) -> Input:
        return self.page.input_of(self.tab)

    async def locate(self, target: Target | None, needs: Needs) -> Located:
        self.subject = subject(target)
        found = await locate(self.tab, self.page.refs, target, needs, self.deadline)
        self.page.last_target = found.element
        await self.page.clipboard.lend(found.element.document)
        self.target = self.target or found.description
        self.sensitive |= found.described["sensitive"]
        self.touched.update(frame.document for frame in found.frame.lineage)
        return found

    async def arm(self) -> None:
        """For an action with no target: from now on, what the page starts counts as caused by it."""
        self.touched.add(self.tab.main.document)
        await self.tab.main.document.script.arm()


def shown_action(action: Action, interaction: Interaction | None) -> Params:
    """Without what was typed, if that may be a password."""
    shown = action.model_dump(mode="json", exclude_none=True)
    return shown | action.without_typing if is_private(action, interaction) else shown


def is_private(action: Action, interaction: Interaction | None) -> bool:
    # A field that was never found may have been for a password.
    may_be_secret = interaction is None or interaction.target is None or interaction.sensitive
    return may_be_secret and bool(action.without_typing)
