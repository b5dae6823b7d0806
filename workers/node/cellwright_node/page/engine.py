"""Drives the tabs of one seat."""

import asyncio
import time
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import JsonValue

from cellwright_node.cdp.connection import CdpSession, Connection
from cellwright_node.egress.gate import Gate
from cellwright_node.events import Events
from cellwright_node.exchange import Exchange
from cellwright_node.journal import Journal
from cellwright_wire.actions import NAVIGATION_FAILED, Action, ActionResult, Batch, Evaluate, Navigate, Step
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.sessions import SessionOptions


@dataclass(frozen=True)
class Assignment:
    """What an engine learns once its seat is given to a session."""

    options: SessionOptions
    gate: Gate
    events: Events
    journal: Journal
    folder: Path
    """The session's own folder, which no browser can see."""


async def watch_targets(connection: Connection) -> None:
    """Called once for each browser, before any of its engines starts."""
    await connection.browser.send("Target.setDiscoverTargets", {"discover": True})


class Engine:
    tab: CdpSession
    _assignment: Assignment

    def __init__(self, connection: Connection, context_id: str | None, exchange: Exchange) -> None:
        """`context_id` is None for the default context, whose engine also gets those that CDP clients make."""
        self._connection = connection
        self._context_id = context_id
        self._exchange = exchange

    async def start(self) -> None:
        """All the work that needs no session, so that a warm browser has it done. Also runs on adoption."""
        browser = self._connection.browser
        targets = (await browser.send("Target.getTargets"))["targetInfos"]
        pages = [t for t in targets if t["type"] == "page" and self._context_id in (None, t["browserContextId"])]
        context = {"browserContextId": self._context_id} if self._context_id else {}
        page = pages[0] if pages else await browser.send("Target.createTarget", {"url": "about:blank", **context})
        attached = await browser.send("Target.attachToTarget", {"targetId": page["targetId"], "flatten": True})
        self.tab = self._connection.session(attached["sessionId"])
        await self.tab.send("Page.enable")

    async def assign(self, assignment: Assignment) -> None:
        """Applies a session's settings. It is on the path of every create. Also runs on adoption."""
        self._assignment = assignment
        await self.reapply()

    async def reapply(self) -> None:
        """Restores the settings that a departed CDP client took with it."""
        viewport = self._assignment.options.viewport.model_dump()
        await self.tab.send("Emulation.setDeviceMetricsOverride", viewport | {"deviceScaleFactor": 1, "mobile": False})

    async def perform(self, action: Action) -> JsonValue:
        if isinstance(action, Navigate):
            await self._navigate(action.url)
            return None
        if isinstance(action, Evaluate):
            return await self._evaluate(action.expression)
        raise INVALID_REQUEST(f"This node cannot run {action.type}.")

    async def observe(self, batch: Batch, results: list[ActionResult]) -> Step:
        page = await self._evaluate("({url: location.href, title: document.title})")
        assert isinstance(page, dict)
        return Step(ok=all(r.ok for r in results), results=results, url=str(page["url"]), title=str(page["title"]))

    async def close(self) -> None:
        """Stops the engine's own work, and leaves the pages as they are. Safe to repeat."""

    async def _evaluate(self, expression: str) -> JsonValue:
        params = {"expression": expression, "returnByValue": True, "awaitPromise": True}
        value: JsonValue = (await self.tab.send("Runtime.evaluate", params))["result"].get("value")
        return value

    async def _navigate(self, url: str) -> None:
        started, loaded = time.monotonic(), asyncio.Event()
        stop_listening = self.tab.on("Page.domContentEventFired", lambda _: loaded.set())
        try:
            failure = (await self.tab.send("Page.navigate", {"url": url})).get("errorText")
            await loaded.wait()
        finally:
            stop_listening()
        final = urlsplit(url if failure else str(await self._evaluate("location.href")))
        port = final.port or (443 if final.scheme == "https" else 80)
        if refusal := self._assignment.gate.refusal_for(final.hostname or "", port, since=started):
            raise refusal
        if failure:
            raise NAVIGATION_FAILED(f"{url} did not load: {failure}.")
