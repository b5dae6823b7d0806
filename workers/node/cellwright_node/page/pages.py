"""All that follows one browser context's pages. It needs no session, so a warm browser has it running already."""

from cellwright_node.browsers.runtimes.exchange import Exchange
from cellwright_node.browsers.targets import Targets
from cellwright_node.page.model.challenges import Challenges
from cellwright_node.page.model.downloads import Downloads
from cellwright_node.page.model.logs import Console
from cellwright_node.page.model.network import Network
from cellwright_node.page.model.password_fields import watch_password_fields
from cellwright_node.page.model.tabs import Tabs


class Pages:
    def __init__(self, targets: Targets, context_id: str | None, exchange: Exchange) -> None:
        """`context_id` is None for the default context, which also gets the pages of those that CDP clients make."""
        self.tabs = Tabs(targets, context_id)
        self.events = self.tabs.events
        self.exchange = exchange
        watch_password_fields(self.tabs)
        self.console = Console(self.tabs)
        self.network = Network(self.tabs)
        self.challenges = Challenges(self.tabs)
        self.downloads = Downloads(targets.browser, context_id, self.tabs, exchange)

    async def start(self) -> None:
        """Also runs on adoption."""
        await self.downloads.direct()
        await self.tabs.start()

    async def reapply(self) -> None:
        """Restores the settings that a departed CDP client took with it."""
        await self.downloads.direct()
        await self.tabs.reapply()

    async def close(self) -> None:
        """Stops our own work, and leaves the pages as they are. Safe to repeat."""
        await self.downloads.close()
        await self.tabs.close()
