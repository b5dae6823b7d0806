"""HTTP Basic and Digest sign-in: noticing that a page asks for it, and answering."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from cellwright_node.cdp.connection import CdpError, CdpSession, Params
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_wire.credentials import normalize_origin
from cellwright_wire.results import Challenge

_OFFER = re.compile(r'(?:^|[,\n])\s*(basic|digest)\b(?:[^\n]*?realm=(?:"([^"\n]*)"|([^\s,]+)))?', re.IGNORECASE)


class Challenges:
    def __init__(self, tabs: Tabs) -> None:
        self.other_patterns: list[Params] = []
        """What else the session intercepts, which must go on while a challenge is answered."""
        self._tabs = tabs
        self._open: WeakKeyDictionary[Tab, tuple[Challenge, str]] = WeakKeyDictionary()
        tabs.on_new_tab(self._follow)

    def of(self, tab: Tab) -> Challenge | None:
        """The one that the tab's present page came with."""
        challenge, loader = self._open.get(tab, (None, ""))
        return challenge if loader == tab.main.loaded_by else None

    @asynccontextmanager
    async def answering(self, tab: Tab, challenge: Challenge, username: str, password: str) -> AsyncIterator[None]:
        """Load the page again within this. The browser then remembers the answer for the rest of that site."""
        session, asked = tab.session, set()

        def go_on(event: Params) -> None:
            if event["resourceType"] == "Document":
                self._tabs.spawn(session.post("Fetch.continueRequest", {"requestId": event["requestId"]}))

        def answer(event: Params) -> None:
            asker = event["authChallenge"]
            # A redirect may lead to another site's challenge. A second one for a request means that it was refused.
            is_wanted = asker.get("source") != "Proxy" and _origin(asker["origin"]) == challenge.origin
            response = {"response": "CancelAuth"}
            if is_wanted and event["requestId"] not in asked:
                response = {"response": "ProvideCredentials", "username": username, "password": password}
            asked.add(event["requestId"])
            reply = {"requestId": event["requestId"], "authChallengeResponse": response}
            self._tabs.spawn(session.post("Fetch.continueWithAuth", reply))

        stops = [session.on("Fetch.requestPaused", go_on), session.on("Fetch.authRequired", answer)]
        try:
            patterns = [*self.other_patterns, {"resourceType": "Document"}]
            await session.send("Fetch.enable", {"patterns": patterns, "handleAuthRequests": True})
            yield
        finally:
            with suppress(CdpError):
                await session.post(
                    "Fetch.enable" if self.other_patterns else "Fetch.disable", {"patterns": patterns[:-1]}
                )
            for stop in stops:
                stop()

    async def _follow(self, tab: Tab) -> None:
        session: CdpSession = tab.session
        session.on("Network.responseReceived", partial(self._on_response, tab))

    def _on_response(self, tab: Tab, event: Params) -> None:
        response = event["response"]
        if response["status"] != 401 or event.get("type") != "Document" or event.get("frameId") != tab.target_id:
            return
        headers = {name.lower(): value for name, value in response["headers"].items()}
        if offer := _OFFER.search(headers.get("www-authenticate", "")[:4000]):
            realm = tab.redactor.text(offer[2] or offer[3] or "")[:200]
            scheme = offer[1].lower()
            self._open[tab] = (
                Challenge(scheme=scheme, realm=realm, origin=_origin(response["url"])),
                event["loaderId"],
            )


def _origin(url: str) -> str:
    address = urlsplit(url)
    return normalize_origin(f"{address.scheme}://{address.netloc.rpartition('@')[2]}")
