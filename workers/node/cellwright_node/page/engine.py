"""Drives the tabs of one seat."""

import asyncio
import time
from urllib.parse import urlsplit

from pydantic import JsonValue

from cellwright_node.cdp.connection import CdpSession, Connection
from cellwright_node.exchange import Exchange
from cellwright_node.page.assignment import Assignment
from cellwright_node.page.tabs import Tabs
from cellwright_node.page.targets import watch_targets
from cellwright_wire.actions import NAVIGATION_FAILED, Action, ActionResult, Batch, Evaluate, Navigate, Step
from cellwright_wire.errors import INVALID_REQUEST

__all__ = ["Assignment", "Engine", "watch_targets"]


class Engine:
    _assignment: Assignment

    def __init__(self, connection: Connection, context_id: str | None, exchange: Exchange) -> None:
        self.tabs = Tabs(connection, context_id)

    @property
    def tab(self) -> CdpSession:
        assert self.tabs.active
        return self.tabs.active.session

    async def start(self) -> None:
        await self.tabs.start()

    async def assign(self, assignment: Assignment) -> None:
        self._assignment = assignment
        await self.tabs.assign(assignment)

    async def reapply(self) -> None:
        await self.tabs.reapply()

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
        await self.tabs.close()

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
