"""`block_resources`. Only the kinds that a session names are intercepted, so other requests never wait for us."""

from collections.abc import Collection
from contextlib import suppress
from functools import partial

from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_wire.policy import ResourceType

_GIF = {
    "responseCode": 200,
    "responseHeaders": [
        {"name": "Content-Type", "value": "image/gif"},
        {"name": "Access-Control-Allow-Origin", "value": "*"},
        {"name": "Cache-Control", "value": "no-store"},
    ],
    "body": "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7",
}


async def block_resources(tabs: Tabs, kinds: Collection[ResourceType]) -> list[Params]:
    """Returns the patterns that it intercepts by."""
    patterns: list[Params] = [{"resourceType": kind.capitalize()} for kind in kinds]
    if "image" in kinds:  # The full browser asks for each site's icon, which is of this kind.
        patterns.append({"resourceType": "Other"})

    def answer(session: CdpSession, event: Params) -> None:
        request = {"requestId": event["requestId"]}
        kind = event["resourceType"].lower()
        if kind == "other" and event["request"]["headers"].get("Accept", "").startswith("image/"):
            kind = "image"
        if kind == "other":
            tabs.spawn(session.post("Fetch.continueRequest", request))
        elif kind == "image":  # An image that loads keeps its place in the layout.
            tabs.spawn(session.post("Fetch.fulfillRequest", request | _GIF))
        elif kind in kinds:  # Any other is held for a sign-in, or for a wake.
            tabs.spawn(session.post("Fetch.failRequest", request | {"errorReason": "BlockedByClient"}))

    async def intercept(session: CdpSession, _: Tab | None = None) -> None:
        session.on("Fetch.requestPaused", partial(answer, session))
        with suppress(CdpError):
            await session.post("Fetch.enable", {"patterns": patterns})

    tabs.on_target(intercept)
    for session in list(tabs.sessions):
        await intercept(session)
    return patterns
