"""Hands each target of a browser to the pages of the context that it is in, and to no others."""

from collections.abc import Callable

from cellwright_node.cdp.connection import CdpSession, Connection, Params
from cellwright_plumbing.background import Background

AUTO_ATTACH = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
RESUME = "Runtime.runIfWaitingForDebugger"
_DRIVERS_TITLE = "BiDi-CDP Mapper"

Taker = Callable[[CdpSession, Params], None]


class Targets:
    def __init__(self, connection: Connection) -> None:
        self.browser = connection.browser
        self.user_agent = self.version = ""
        self.default_context: str | None = None
        self.expects_drivers_page = False
        """Set while ChromeDriver starts BiDi, which it runs in a hidden page. The headless shell reports that too."""
        self._connection = connection
        self._takers: dict[str | None, Taker] = {}
        self._unclaimed: dict[str, Params] = {}
        self._background = Background()
        self.browser.on("Target.attachedToTarget", self._on_attached)
        self.browser.on("Target.detachedFromTarget", lambda event: self._unclaimed.pop(event["sessionId"], None))

    def claim(self, context_id: str | None, taker: Taker) -> None:
        """`taker` gets the context's targets, present and future, and must resume them. None claims every context."""
        self._takers[context_id] = taker
        for session_id, info in list(self._unclaimed.items()):
            if context_id in (None, info.get("browserContextId")):
                taker(self._connection.session(session_id), self._unclaimed.pop(session_id))

    def release(self, context_id: str | None) -> None:
        self._takers.pop(context_id, None)

    def _on_attached(self, event: Params) -> None:
        session, info = self._connection.session(event["sessionId"]), event["targetInfo"]
        if self._is_drivers_page(info):
            self.expects_drivers_page = False
            self._background.spawn(session.post(RESUME))
        elif taker := self._takers.get(info.get("browserContextId")) or self._takers.get(None):
            taker(session, info)
        else:
            self._unclaimed[event["sessionId"]] = info
            if event["waitingForDebugger"]:
                self._background.spawn(session.post(RESUME))

    def _is_drivers_page(self, info: Params) -> bool:
        """It is new and has no address yet, or a restarted node finds it with its title."""
        if info["type"] != "page" or info.get("openerId"):
            return False
        return (info["url"], info["title"]) == ("about:blank", _DRIVERS_TITLE) or (
            self.expects_drivers_page and not info["url"]
        )


async def watch_targets(connection: Connection) -> Targets:
    """Called once for each browser, before any of its contexts is used."""
    targets = Targets(connection)
    version, contexts, *_ = await connection.browser.send_all(
        [
            ("Browser.getVersion", {}),
            ("Target.getBrowserContexts", {}),
            ("Target.setDiscoverTargets", {"discover": True, "filter": [{"type": "page"}]}),
            ("Target.setAutoAttach", AUTO_ATTACH),
        ]
    )
    targets.user_agent = version["userAgent"].replace("HeadlessChrome", "Chrome")
    targets.version = version["product"].partition("/")[2]
    targets.default_context = contexts.get("defaultBrowserContextId")
    return targets
