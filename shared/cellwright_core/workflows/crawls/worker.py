"""One of a crawl's workers. It reads page after page in one tab, which keeps its cache, its process and its cookies."""

import asyncio
import time
import zlib
from dataclasses import replace
from datetime import datetime, timedelta

from protego import Protego
from sqlalchemy import Connection

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.crawls.addresses import parse_address
from cellwright_core.domains.crawls.frontier import Claim, CrawlRow, Frontier, load_crawl, load_robots
from cellwright_core.domains.crawls.service import fail_crawl
from cellwright_core.domains.keys.repository import read_caller
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.infra.database.schema import now
from cellwright_core.plane import Plane
from cellwright_core.workflows.crawls.results import AGENT, Result, record
from cellwright_core.workflows.routing.routes import Route, find_route
from cellwright_core.workflows.sessions.close import close_session
from cellwright_core.workflows.sessions.create import create_session
from cellwright_core.workflows.sessions.scrape import session_for, visit_of
from cellwright_protocol.visits import Visited
from cellwright_wire.crawls import CrawlOptions
from cellwright_wire.errors import UNAUTHORIZED, CellwrightError, ErrorCode, LimitError, UnavailableError
from cellwright_wire.policy import Policy
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import EndReason

_TURN_S = 60
"""Then it closes its browser, which bounds its memory, and lets other crawls have its thread and its slot."""
_IDLE_S = 2
_POLL_S = 0.05
_AGAIN = timedelta(seconds=1)
_MAX_CLAIMS = 30
_LONGEST_WAIT = timedelta(hours=6)
_MAX_REMEMBERED = 50_000
_FOR_A_MAP = Policy(block_resources=["image", "media", "font"])


async def crawl_some(plane: Plane, subject: str) -> datetime | None:
    crawl_id, _, number = subject.partition(" ")
    crawl = await plane.db.read(load_crawl, crawl_id)
    if crawl.sealed is None:
        return None
    options = CrawlOptions.model_validate_json(await plane.secrets.unseal(crawl.workspace_id, crawl.id, crawl.sealed))
    if options.links_only:
        options.formats, options.policy = ["links"], options.policy.tightened_by(_FOR_A_MAP)
    worker = _Worker(plane, crawl, options, int(number))
    try:
        return await worker.run()
    finally:
        await worker.close_browser()


class _Worker:
    def __init__(self, plane: Plane, crawl: CrawlRow, options: CrawlOptions, number: int) -> None:
        # To wait for a slot here would keep a thread from other workspaces' crawls.
        self._plane = replace(plane, settings=plane.settings.model_copy(update={"create_wait_s": 0}))
        self._crawl, self._options, self._number = crawl, options, number
        self._session: SessionRow | None = None
        self._route: Route | None = None
        self._robots: dict[str, tuple[Protego, CellwrightError | None]] = {}
        self._offered: set[tuple[str, bool]] = set()
        """Links that the frontier has had from us. Most of a page's links are on every other page too."""

    async def run(self) -> datetime | None:
        ends_at, idle_since = time.monotonic() + _TURN_S, time.monotonic()
        result: Result | None = None
        while True:
            is_over = time.monotonic() > min(ends_at, idle_since + _IDLE_S) or bool(result and result.is_lost)
            write = self._plane.db.write if result and result.claim.kind == "page" else self._plane.db.write_unsynced
            caller, claim = await write(self._exchange, result, wants_more=not is_over)
            if caller is None:
                return None
            if is_over:
                return now() + _AGAIN * (time.monotonic() < ends_at)
            result = await self._visit(caller, claim) if claim else None
            if result:
                idle_since = time.monotonic()
            else:
                await asyncio.sleep(_POLL_S)

    async def close_browser(self) -> None:
        session, self._session, self._route = self._session, None, None
        if session:
            await close_session(self._plane, session, EndReason.CLOSED)

    def _exchange(
        self, conn: Connection, result: Result | None, *, wants_more: bool
    ) -> tuple[Caller | None, Claim | None]:
        """Gives in the last page and takes the next. There is no caller once the crawl has ended."""
        crawl = load_crawl(conn, self._crawl.id, lock=True)
        if crawl.ended_at:
            return None, None
        try:
            caller = _entitled_caller(conn, crawl.key_id)
        except CellwrightError as error:
            crawl.end(conn, error)
            return None, None
        frontier = Frontier(conn, crawl, self._options)
        if result is None:
            frontier.take_back(self._number)
        elif len(self._offered) > _MAX_REMEMBERED:
            self._offered.clear()
        if result:  # If this does not commit, the worker ends and its memory goes with it.
            self._offered.update((link.url, link.acts) for link in record(frontier, self._options, result))
        claim = frontier.claim(self._number) if wants_more else None
        frontier.save()
        return None if crawl.ended_at else caller, claim

    async def _visit(self, caller: Caller, claim: Claim) -> Result:
        if claim.kind == "page" and self._options.obey_robots:
            rules, error = await self._rules(claim.origin)
            if error or not rules.can_fetch(claim.url, AGENT):
                return Result(claim, error=error, is_disallowed=True)
        is_fresh = self._route is None
        try:
            route = self._route or await self._open_browser(caller)
        except CellwrightError as refusal:
            is_passing = isinstance(refusal, LimitError | UnavailableError)
            if not is_passing or (not self._crawl.pages_ended and now() - self._crawl.created_at > _LONGEST_WAIT):
                await self._plane.db.write(fail_crawl, self._crawl.id, refusal)
            return Result(claim, is_lost=True)
        await asyncio.sleep(claim.next_at - time.time())
        visit = visit_of(self._options, claim.url)
        visit.finds_links = not self._options.ends_at(claim.depth)
        try:
            reply = await route.call("POST", f"/crawl/{claim.kind}", visit)
        except CellwrightError as failure:
            await self.close_browser()
            # A session's own limits, on its actions, bytes and time, are no fault of the page that meets them.
            is_spent = not is_fresh and failure.code in ("action_limit", "blocked", "session_closed")
            is_lost = is_spent or (isinstance(failure, UnavailableError) and claim.claims < _MAX_CLAIMS)
            return Result(claim, error=failure, is_lost=is_lost)
        return await self._digest(claim, Visited.model_validate_json(reply))

    async def _digest(self, claim: Claim, visited: Visited) -> Result:
        new = (link for link in visited.links if (link.url, link.acts) not in self._offered)
        result = Result(claim, visited, links=[(link, found) for link in new if (found := parse_address(link.url))])
        if page := visited.page:
            landed = parse_address(page.url)
            if landed and landed.url != claim.url and landed.origin in self._robots:
                result.is_disallowed = not self._robots[landed.origin][0].can_fetch(landed.url, AGENT)
            packed = await asyncio.to_thread(zlib.compress, page.model_dump_json().encode(), 1)
            result.sealed = await self._plane.secrets.seal(
                self._crawl.workspace_id, f"{self._crawl.id}/{claim.key}", packed
            )
        return result

    async def _rules(self, origin: str) -> tuple[Protego, CellwrightError | None]:
        if origin not in self._robots:
            text, failure = await self._plane.db.read(load_robots, self._crawl.id, origin)
            why = "Its robots.txt could not be read, so the site was not crawled."
            error = ErrorCode(failure["code"], 422)(f"{failure['message']} {why}") if failure else None
            self._robots[origin] = (await asyncio.to_thread(Protego.parse, text), error)
        return self._robots[origin]

    async def _open_browser(self, caller: Caller) -> Route:
        self._session = await create_session(self._plane, caller, session_for(self._options), purpose="scrape")
        self._route = await find_route(self._plane, caller, self._session.id)
        return self._route


def _entitled_caller(conn: Connection, key_id: str) -> Caller:
    if (caller := read_caller(conn, key_id)) is None:
        raise UNAUTHORIZED("The key that started this crawl is gone.")
    caller.require_in_force()
    caller.require(Scope.SESSIONS_WRITE)
    return caller
