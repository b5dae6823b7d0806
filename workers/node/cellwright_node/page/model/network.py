"""Follows a session's requests: for its list, for settling, and to say why the proxy refused one."""

import time
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from cellwright_node.browsers.egress.rules import EgressRules
from cellwright_node.cdp.connection import CdpSession, Params
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.frames import MAX_KEPT_CHARS
from cellwright_node.page.model.headers import describe_exchange
from cellwright_node.page.model.logs import MAX_LOGGED_URL_CHARS, Log
from cellwright_node.page.model.tab import Tab
from cellwright_node.page.model.tabs import Tabs
from cellwright_plumbing.addresses import BLOCKED
from cellwright_wire.errors import CellwrightError
from cellwright_wire.reading import MAX_LOG_ENTRIES, is_error
from cellwright_wire.results import NAVIGATION_FAILED

_MAX_OPEN = 2000
_MAX_REASONS = 10
# We hear of a request a little after the proxy may have refused it.
_EVENT_LAG_S = 1
_ABORTED = "net::ERR_ABORTED"
_BY_POLICY = "net::ERR_BLOCKED_BY_CLIENT"
_DATA = ("xhr", "fetch")
_AWAITED = (*_DATA, "script", "document")
_OTHER_SITE_S = 8
"""How long a reader waits for a request to another site, which is more often a tracker's than the page's data."""
_MAX_TOKENS = 100


@dataclass(frozen=True)
class Response:
    """What is needed to ask the browser for a response's body, and to make sense of it."""

    session: CdpSession
    request_id: str
    url: str
    status: int
    content_type: str
    charset: str
    retry_after: str
    at: float


@dataclass
class _Request:
    entry: Params
    tab: Tab | None
    frame_id: str | None
    started: float
    sent_headers: dict[str, str]
    response: Params = field(default_factory=dict)
    is_stream: bool = False

    @property
    def is_main(self) -> bool:
        return self.entry["type"] == "document" and self.tab is not None and self.frame_id == self.tab.target_id


class Network(Log):
    def __init__(self, tabs: Tabs) -> None:
        super().__init__(tabs)
        self.egress: EgressRules | None = None
        # By id alone: a cross-site frame's document is asked for in one session and arrives in another.
        self._open: OrderedDict[str, _Request] = OrderedDict()
        self._told_until = 0.0
        self.responses: OrderedDict[int, Response] = OrderedDict()
        """By the id of the log's entry."""
        self.documents: WeakKeyDictionary[Tab, Response] = WeakKeyDictionary()
        """The answer to each tab's latest navigation."""
        self.tokens: dict[str, None] = {}
        """The values of the authorization headers that pages have sent."""
        self._failures: WeakKeyDictionary[Tab, _Request] = WeakKeyDictionary()
        tabs.on_target(self._follow)

    def assign(self, egress: EgressRules) -> None:
        self.egress = egress

    def loads_code(self, tab: Tab, since: float, until: float) -> bool:
        """Whether a script or a style sheet that was asked for in that time is still on its way."""
        return any(
            request.tab is tab
            and since <= request.started <= until
            and request.entry["type"] in ("script", "stylesheet")
            and request.frame_id in tab.frames
            and request.started >= tab.frames[request.frame_id].document.born
            for request in self._open.values()
        )

    def pending(self, tab: Tab, since: float, other_site_s: float = _OTHER_SITE_S) -> bool:
        """Whether data, code or a frame that the tab's page has asked for since that time is still on its way."""
        return any(
            request.tab is tab
            and request.started >= since
            and request.entry["type"] in _AWAITED
            and not request.is_stream
            and request.frame_id in tab.frames
            and request.started >= tab.frames[request.frame_id or ""].document.born
            and (now() < request.started + other_site_s or _site(request.entry["url"]) == _site(tab.url))
            for request in self._open.values()
        )

    def failure(self, tab: Tab, since: float) -> str | None:
        """The last of the tab's requests for data to fail, if it was made since that time."""
        if (request := self._failures.get(tab)) is None or request.started < since:
            return None
        return f"{request.entry['url'][:200]} ({request.entry['error'] or request.entry['status']})"

    def take_refusals(self) -> list[str]:
        """What policy has refused since the last call. The proxy also sees sockets and workers, which we do not."""
        refusals = [r for r in self.egress.refusals if r.at > self._told_until] if self.egress else []
        self._told_until = refusals[-1].at if refusals else self._told_until
        reasons = dict.fromkeys(r.error.detail for r in refusals if BLOCKED.matches(r.error))
        return self._tabs.redactor.json(list(reasons)[:_MAX_REASONS])

    def refusal(self, url: str, started: float) -> CellwrightError | None:
        try:
            parts = urlsplit(url)
            host, port = parts.hostname or "", parts.port or (443 if parts.scheme in ("https", "wss") else 80)
        except ValueError:
            return None
        since = time.monotonic() - (now() - started) - _EVENT_LAG_S
        return self.egress.refusal_for(host, port, since=since) if self.egress else None

    async def _follow(self, session: CdpSession, tab: Tab | None) -> None:
        session.on("Network.requestWillBeSent", partial(self._on_request, tab))
        session.on("Network.responseReceived", partial(self._on_response, session))
        session.on("Network.loadingFinished", self._on_finished)
        session.on("Network.loadingFailed", self._on_failed)

    def _on_request(self, tab: Tab | None, event: Params) -> None:
        if redirected := self._open.pop(event["requestId"], None):
            redirected.response = event.get("redirectResponse", {})
            redirected.entry["status"] = redirected.response.get("status")
            self._finish(redirected)
        url, kind = event["request"]["url"], event.get("type", "other").lower()
        if not url.startswith("http"):
            return
        headers = event["request"].get("headers", {})
        if kind in _DATA:
            self._note_tokens(headers)
        if self._tabs.passwords and not redirected:
            self._tabs.passwords.note_request(url[:MAX_KEPT_CHARS])
        url, method = self._tabs.redactor.text(url)[:MAX_LOGGED_URL_CHARS], event["request"]["method"][:20]
        entry = self.add(tab, method=method, url=url, type=kind, status=None, error=None, size=0, duration_ms=None)
        self._open[event["requestId"]] = _Request(entry, tab, event.get("frameId"), now(), headers)
        if len(self._open) > _MAX_OPEN:
            self._open.popitem(last=False)

    def _note_tokens(self, headers: dict[str, str]) -> None:
        for name, value in headers.items():
            if name.lower().endswith(("authorization", "-token", "api-key")):
                self.tokens[value[:MAX_KEPT_CHARS].rpartition(" ")[2]] = None
        while len(self.tokens) > _MAX_TOKENS:
            del self.tokens[next(iter(self.tokens))]

    def _on_response(self, session: CdpSession, event: Params) -> None:
        if (request := self._open.get(event["requestId"])) is None:
            return
        response = request.response = event["response"]
        status = request.entry["status"] = response["status"]
        request.is_stream = response["mimeType"] == "text/event-stream"
        kept = self.responses[request.entry["id"]] = Response(
            session,
            event["requestId"],
            request.entry["url"],
            status,
            response["mimeType"],
            response.get("charset", ""),
            header(response, "retry-after") if status >= 400 else "",
            now(),
        )
        if len(self.responses) > MAX_LOG_ENTRIES:
            self.responses.popitem(last=False)
        if request.is_main and request.tab:
            request.tab.status, self.documents[request.tab] = status, kept
            if request.entry["method"] != "GET":
                request.tab.posts.append((event["loaderId"], response["url"][:MAX_KEPT_CHARS].partition("#")[0]))
        # Over plain HTTP, the proxy's refusal is a response like any other.
        from_proxy = status in (403, 502) and response["mimeType"] == "text/plain"
        if from_proxy and (refusal := self.refusal(request.entry["url"], request.started)):
            self._fail(request, refusal)
        if is_error(request.entry):
            self.count_error()

    def _on_finished(self, event: Params) -> None:
        if request := self._open.pop(event["requestId"], None):
            request.entry["size"] = int(event["encodedDataLength"])
            self._finish(request)

    def _on_failed(self, event: Params) -> None:
        if (request := self._open.pop(event["requestId"], None)) is None:
            return
        entry, cause = request.entry, event.get("errorText") or event.get("blockedReason", "failed")
        if cause.startswith(_BY_POLICY):
            entry["error"] = f"blocked: {entry['type']} is in this session's block_resources."
        elif cause != _ABORTED and not is_error(entry):
            failure = NAVIGATION_FAILED(f"{entry['url']} did not load: {cause}.")
            self._fail(request, self.refusal(entry["url"], request.started) or failure)
            if NAVIGATION_FAILED.name in entry["error"]:
                entry["error"] = cause
            self.count_error()
        if cause == _ABORTED and entry["type"] == "document" and request.tab:
            request.tab.end_navigation(event["requestId"])
            if entry["status"] == 200:
                request.tab.diverted_at = now()
        self._finish(request)

    def _fail(self, request: _Request, error: CellwrightError) -> None:
        request.entry["error"] = self._tabs.redactor.text(str(error))
        if request.is_main and request.tab:
            request.tab.failure = (now(), error)

    def _finish(self, request: _Request) -> None:
        request.entry["duration_ms"] = round((now() - request.started) * 1000)
        entry, tab = request.entry, request.tab
        if tab and entry["type"] in _DATA and is_error(entry) and not (entry["error"] or "").startswith("blocked"):
            self._failures[tab] = replace(request, tab=None)
        self._tabs.events.emit("request", entry | {"http": describe_exchange(request.sent_headers, request.response)})
        self._tabs.changes.notify()


def header(response: Params, name: str) -> str:
    headers: dict[str, str] = response.get("headers", {})
    return next((value[:200] for given, value in headers.items() if given.lower() == name), "")


def _site(url: str) -> list[str]:
    return url.partition("://")[2].partition("/")[0].partition(":")[0].split(".")[-2:]
