"""Every browser of this node: the warm ones, those that sessions use, and the pooled ones of the shared tier."""

import asyncio
import os
import secrets
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic

import aiohttp
import structlog

from cellwright_node.browsers.browser import Browser, BrowserContext, ContextRecord, MakePages, P
from cellwright_node.browsers.demand import Demand
from cellwright_node.browsers.runtimes.base import START_TIMEOUT_S, Runtime, RuntimeUnusableError
from cellwright_node.browsers.runtimes.probe import probe
from cellwright_node.cdp.connection import CdpError
from cellwright_plumbing.background import Background, log_failure
from cellwright_wire.errors import ErrorCode
from cellwright_wire.sessions import Tier

log = structlog.get_logger()

BROWSER_FAILED = ErrorCode("browser_failed", 503, retry_after=2)

_ADOPT_TIMEOUT_S = 10
_POOLED_LIFE_S = 3600
_MAX_EMPTY_POOLED = 4
# Starting or removing a browser takes both cores' worth of work, which a session's first page needs more.
_YIELD_S = 0.25


_LULL_S = 1
"""Browsers for the next burst are started only once the last has had this long for its first pages."""


@dataclass(frozen=True)
class Growth:
    remember_s: float
    most: Callable[[int], int]
    """How many may be warm, given how many are."""
    follows_demand: bool
    """If not, it keeps only its least size, and those that callers ask for."""


class Pool(Generic[P]):
    def __init__(
        self, runtime: Runtime, warm_size: int, own_ports: set[int], make_pages: MakePages[P], growth: Growth
    ) -> None:
        """`warm_size` is the least that it keeps warm."""
        self._growth = growth
        self._demand = Demand(growth.remember_s)
        self._uses: dict[BrowserContext[P], object] = {}
        self.seals = runtime.seals
        self.warm_size = warm_size
        self.warm: deque[BrowserContext[P]] = deque()
        self.last_error: str | None = None
        """Why the last browser did not start, until one does."""
        self._runtime = runtime
        self._make_pages = make_pages
        self._own_ports = own_ports
        self._browsers: dict[str, Browser[P] | None] = {}
        """All that the sweep must spare. None while one is starting."""
        self._pooled: dict[str, list[Browser[P]]] = {}
        self._pooling: dict[str, asyncio.Task[None]] = {}
        self._starting = asyncio.Semaphore(2 * (os.cpu_count() or 1))
        self._wanted = asyncio.Event()
        self._background = Background()

    def start(self) -> None:
        """Call this once all adoptions are done. Whatever runs by then and was not adopted is an orphan."""
        self._background.spawn(self._keep_warm())
        self._background.every(30, self._sweep)

    async def probe(self) -> None:
        """Loads a page in a new browser. Raises `RuntimeUnusableError`."""
        browser_id = secrets.token_hex(6)
        self._browsers[browser_id] = None
        try:
            await probe(self._runtime, browser_id)
        except RuntimeUnusableError as error:
            self.last_error = str(error)
            raise
        finally:
            self._browsers.pop(browser_id, None)
        self.last_error = None

    async def take(self, tier: Tier, workspace_id: str) -> BrowserContext[P]:
        """A context that no session has used, with no egress yet."""
        try:
            if tier == "shared":
                return await self._take_pooled(workspace_id)
            self._demand.began(use := object(), workspace_id)
            self._wanted.set()
            context = self.warm.popleft() if self.warm else await self._new_context()
            self._uses[context] = use
            return context
        except CdpError as error:
            raise BROWSER_FAILED(f"The browser failed as it started: {error}") from None

    def ask(self, owner: str, count: int, for_s: float) -> int:
        """Replaces the owner's last request. Returns how many there is room for."""
        self._demand.ask(owner, 0, 0)
        granted = max(0, min(count, self._most - self._demand.asked))
        self._demand.ask(owner, granted, for_s)
        self._wanted.set()
        return granted

    async def until_warm(self, timeout_s: float) -> None:
        """Until all that callers have asked for are ready, or one has failed to start."""
        deadline = time.monotonic() + timeout_s
        while (
            len(self.warm) < min(self._demand.asked, self._most) and not self.last_error and time.monotonic() < deadline
        ):
            await asyncio.sleep(0.02)

    def give_back(self, context: BrowserContext[P]) -> None:
        self._demand.ended(self._uses.pop(context, None))
        context.proxy.shut()
        context.on_lost = lambda: None
        self._background.spawn(self._vacate(context))

    async def adopt(self, records: dict[ContextRecord, str]) -> dict[ContextRecord, BrowserContext[P]]:
        """Takes back the contexts that still exist. `records` gives each one's workspace."""
        contexts: dict[ContextRecord, BrowserContext[P]] = {}

        async def adopt_browser(browser_id: str) -> None:
            async with self._starting, asyncio.timeout(_ADOPT_TIMEOUT_S):
                if (instance := await self._runtime.adopt(browser_id)) is None:
                    return
                browser = self._browsers[browser_id] = await Browser.attach(
                    self._runtime, instance, self._own_ports, self._make_pages
                )
                wanted = [record for record in records if record.browser_id == browser_id]
                for record in wanted:
                    contexts[record] = await browser.make_context(record.number, record.context_id)
                if wanted[0].number:
                    self._pooled.setdefault(records[wanted[0]], []).append(browser)
                    found = (await browser.connection.browser.send("Target.getBrowserContexts"))["browserContextIds"]
                    for abandoned in set(found) - {record.context_id for record in wanted}:
                        await browser.dispose_context(abandoned)

        async def try_to_adopt(browser_id: str) -> None:
            try:
                await adopt_browser(browser_id)
            except (OSError, aiohttp.ClientError, CdpError) as error:
                log.warning("browser not adopted", browser=browser_id, error=repr(error))
                for record in [record for record in contexts if record.browser_id == browser_id]:
                    del contexts[record]
                await self._remove(browser_id)

        await asyncio.gather(*map(try_to_adopt, {record.browser_id for record in records}))
        return contexts

    async def close(self) -> None:
        """Browsers with sessions go on running, for the next process to adopt."""
        await self._background.close()
        warm = {context.browser for context in self.warm}
        occupied = {b.id: b for b in self._browsers.values() if b and not b.is_empty and b not in warm}
        await asyncio.gather(
            *(browser.detach() for browser in occupied.values()),
            *(self._remove(browser_id) for browser_id in set(self._browsers) - set(occupied)),
        )

    @property
    def _most(self) -> int:
        return max(self.warm_size, self._growth.most(len(self.warm)))

    async def _keep_warm(self) -> None:
        while True:
            self._wanted.clear()
            wanted = max(self.warm_size, self._demand.asked, self._demand.seen * self._growth.follows_demand)
            wanted = min(wanted, self._most) if wanted > self.warm_size else wanted
            while len(self.warm) > wanted:
                self.give_back(self.warm.popleft())
            in_lull = time.monotonic() - self._demand.last_taken > _LULL_S
            missing = (wanted if in_lull else self.warm_size) - len(self.warm)
            if missing <= 0:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_LULL_S / 2):
                        await self._wanted.wait()
                if self.warm and self._wanted.is_set():
                    await asyncio.sleep(_YIELD_S)
                continue
            starts = [self._add_warm() for _ in range(min(missing, os.cpu_count() or 1))]
            if failures := list(filter(None, await asyncio.gather(*starts, return_exceptions=True))):
                log_failure("warming a browser", failures[0])
                await asyncio.sleep(2)

    async def _add_warm(self) -> None:
        context = await self._new_context()

        def replace() -> None:
            with suppress(ValueError):
                self.warm.remove(context)
                self.give_back(context)
                self._wanted.set()

        context.on_lost = replace
        self.warm.append(context)

    async def _new_context(self) -> BrowserContext[P]:
        browser = await self._launch(pooled=False)
        try:
            async with asyncio.timeout(START_TIMEOUT_S):
                return await browser.make_context(0)
        except BaseException:
            await self._remove(browser.id)
            raise

    async def _take_pooled(self, workspace_id: str) -> BrowserContext[P]:
        while True:
            for browser in self._pooled.get(workspace_id, ()):
                if _takes_more(browser) and (context := await browser.take_context()):
                    return context
            if workspace_id not in self._pooling:
                self._pooling[workspace_id] = self._background.spawn(self._add_pooled(workspace_id))
            await asyncio.shield(self._pooling[workspace_id])

    async def _add_pooled(self, workspace_id: str) -> None:
        try:
            browser = await self._launch(pooled=True)
            self._pooled.setdefault(workspace_id, []).append(browser)
        finally:
            del self._pooling[workspace_id]

    async def _launch(self, *, pooled: bool) -> Browser[P]:
        browser_id = secrets.token_hex(6)
        self._browsers[browser_id] = None
        try:
            async with self._starting, asyncio.timeout(START_TIMEOUT_S):
                instance = await self._runtime.start(browser_id, pooled=pooled)
                browser = self._browsers[browser_id] = await Browser.attach(
                    self._runtime, instance, self._own_ports, self._make_pages
                )
        except BaseException as error:
            await self._remove(browser_id)
            if not isinstance(error, Exception):
                raise
            self.last_error = str(error) or type(error).__name__
            log.warning("browser did not start", error=self.last_error)
            raise BROWSER_FAILED("The node could not start a browser. `cellwright doctor` says why.") from None
        self.last_error = None
        return browser

    async def _vacate(self, context: BrowserContext[P]) -> None:
        if context.record.number:
            await context.browser.vacate(context.record.number)
            await self._retire_pooled()
            if _takes_more(context.browser) and any(context.browser in browsers for browsers in self._pooled.values()):
                await context.browser.make_spare()
        else:
            context.browser.contexts.clear()
            await context.pages.close()
            await self._remove(context.browser.id)

    async def _retire_pooled(self) -> None:
        """Empty pooled browsers take memory that capacity does not count, so only a few are kept."""
        empty = [browser for browsers in self._pooled.values() for browser in browsers if browser.is_empty]
        empty.sort(key=lambda browser: browser.started_at, reverse=True)
        retired = [b for n, b in enumerate(empty) if not _takes_more(b) or n >= _MAX_EMPTY_POOLED]
        remaining = {owner: [b for b in browsers if b not in retired] for owner, browsers in self._pooled.items()}
        self._pooled = {owner: browsers for owner, browsers in remaining.items() if browsers}
        await asyncio.gather(*(self._remove(browser.id) for browser in retired))

    async def _remove(self, browser_id: str) -> None:
        try:
            if browser := self._browsers.get(browser_id):
                await browser.detach()
            await self._runtime.stop(browser_id)
        finally:
            self._browsers.pop(browser_id, None)

    async def _sweep(self) -> None:
        await self._retire_pooled()
        known_before = set(self._browsers)
        orphans = await self._runtime.list() - known_before - set(self._browsers)
        if orphans:
            log.info("removing orphaned browsers", count=len(orphans))
            await asyncio.gather(*map(self._runtime.stop, orphans))


def _takes_more(browser: Browser[P]) -> bool:
    return not browser.lost and time.monotonic() - browser.started_at <= _POOLED_LIFE_S
