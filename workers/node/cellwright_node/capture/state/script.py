"""Runs the bundles that read state in a document: a tab's own, or a blank one that a helper page opens at an origin."""

import asyncio
import base64
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from typing import Any

from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.page.model.bridge import StorageFunctions
from cellwright_node.page.model.frames import WORLD, Functions, bundle
from cellwright_node.page.model.tabs import Tabs

_HELPERS = 4
_BLANK = {
    "responseCode": 200,
    "responseHeaders": [{"name": "Content-Type", "value": "text/html"}, {"name": "Cache-Control", "value": "no-store"}],
    "body": base64.b64encode(b'<link rel="icon" href="data:,">').decode(),
}


class WorldScript:
    """Its replies pass no redactor, so they may go only into a sealed state."""

    def __init__(self, session: CdpSession, frame_id: str, bundle_name: str) -> None:
        self._bundle_name = bundle_name
        self._session = session
        self._frame_id = frame_id
        self._exports: str | None = None
        self.functions: object = Functions(self._call)

    async def _call(self, function: str, *arguments: object) -> Any:
        if self._exports is None:
            where = {"frameId": self._frame_id, "worldName": WORLD}
            context = (await self._session.send("Page.createIsolatedWorld", where))["executionContextId"]
            loaded = await self._session.send(
                "Runtime.evaluate", {"expression": bundle(self._bundle_name), "contextId": context}
            )
            self._exports = _result(loaded)["objectId"]
        call = {
            "objectId": self._exports,
            "functionDeclaration": f"function (...given) {{ return this.{function}(...given) }}",
            "arguments": [{"value": argument} for argument in arguments],
            "awaitPromise": True,
            "returnByValue": True,
        }
        return _result(await self._session.send("Runtime.callFunctionOn", call)).get("value")


class StorageScript(WorldScript):
    functions: StorageFunctions

    def __init__(self, session: CdpSession, frame_id: str) -> None:
        super().__init__(session, frame_id, "storage")


async def visit_origins(
    tabs: Tabs, origins: Collection[str], visit: Callable[[str, StorageScript], Awaitable[object]]
) -> dict[str, CdpError]:
    """Calls `visit` with a document of each origin, and returns the failures. No request leaves the browser."""
    waiting, failures = list(origins), {}

    async def work() -> None:
        async with tabs.helpers.open() as page:

            def answer(event: Params) -> None:
                tabs.spawn(page.post("Fetch.fulfillRequest", {"requestId": event["requestId"], **_BLANK}))

            page.on("Fetch.requestPaused", answer)
            bypass = ("Network.setBypassServiceWorker", {"bypass": True})
            await page.send_all([("Network.enable", {}), bypass, ("Fetch.enable", {})])
            while waiting:
                origin = waiting.pop()
                try:
                    opened = await page.send("Page.navigate", {"url": f"{origin}/"})
                    if "errorText" in opened:
                        raise CdpError("Page.navigate", opened["errorText"])
                    await visit(origin, StorageScript(page, opened["frameId"]))
                except CdpError as error:
                    failures[origin] = error
        with suppress(TimeoutError):  # A CDP client that connects next must not find it.
            async with asyncio.timeout(1):
                while not page.gone:
                    await asyncio.sleep(0.002)

    await asyncio.gather(*(work() for _ in range(min(_HELPERS, (len(waiting) + 1) // 2))))
    return failures


def _result(reply: Params) -> Params:
    if failure := reply.get("exceptionDetails"):
        # Only its name: the message could quote what is stored.
        raise CdpError("storage", str(failure.get("exception", {}).get("description", "Error")).partition(":")[0][:80])
    result: Params = reply["result"]
    return result
