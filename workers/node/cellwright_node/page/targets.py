"""Hands each target of a browser to the engine whose context it is in, and to no other."""

from collections.abc import Callable
from typing import Self

from cellwright_node.cdp.connection import CdpSession, Connection, Params
from cellwright_plumbing.background import Background

AUTO_ATTACH = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
RESUME = "Runtime.runIfWaitingForDebugger"

Taker = Callable[[CdpSession, Params], None]


class Targets:
    user_agent: str
    version: str
    default_context: str | None

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._takers: dict[str | None, Taker] = {}
        self._unclaimed: dict[str, Params] = {}
        self._background = Background()
        connection.browser.on("Target.attachedToTarget", self._on_attached)
        connection.browser.on("Target.detachedFromTarget", lambda event: self._unclaimed.pop(event["sessionId"], None))

    @classmethod
    def of(cls, connection: Connection) -> Self:
        assert isinstance(connection.targets, cls)
        return connection.targets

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
        if taker := self._takers.get(info.get("browserContextId")) or self._takers.get(None):
            taker(session, info)
        else:
            self._unclaimed[event["sessionId"]] = info
            if event["waitingForDebugger"]:
                self._background.spawn(session.post(RESUME))


async def watch_targets(connection: Connection) -> None:
    """Called once for each browser, before any of its engines starts."""
    targets = connection.targets = Targets(connection)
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
