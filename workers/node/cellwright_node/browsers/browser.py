"""A running browser, and the contexts in it that sessions take."""

import asyncio
import time
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, Protocol, Self, TypeVar

from pydantic import BaseModel, Field

from cellwright_node.browsers.driver import Driver
from cellwright_node.browsers.egress.proxy import EgressProxy
from cellwright_node.browsers.runtimes.base import MAX_POOLED_CONTEXTS, Instance, Runtime
from cellwright_node.browsers.runtimes.exchange import Exchange
from cellwright_node.browsers.runtimes.flags import PROXY_BYPASS
from cellwright_node.browsers.targets import Targets, watch_targets
from cellwright_node.cdp.connection import CdpError, Connection
from cellwright_node.cdp.endpoint import Endpoint


class Startable(Protocol):
    """What follows a context's pages. It starts with the context, so that a warm one has that work done."""

    async def start(self) -> None: ...

    async def close(self) -> None: ...


P = TypeVar("P", bound=Startable)
MakePages = Callable[[Targets, str | None, Exchange], P]


class ContextRecord(BaseModel, frozen=True, validate_by_name=True):
    """What the journal keeps, so that a restarted node can find the context again."""

    browser_id: str
    number: int = Field(validation_alias="lane", serialization_alias="lane")
    """0 for the default context. It picks the context's proxy and its folder of files."""
    context_id: str | None


@dataclass(eq=False)
class BrowserContext(Generic[P]):
    """A session's place: the default context of a whole browser, or one context of a pooled browser."""

    browser: "Browser[P]"
    record: ContextRecord
    proxy: EgressProxy
    exchange: Exchange
    pages: P
    on_lost: Callable[[], object] = field(default=lambda: None)


class Browser(Generic[P]):
    endpoint: Endpoint
    connection: Connection
    _targets: Targets

    def __init__(self, runtime: Runtime, instance: Instance, own_ports: set[int], make_pages: MakePages[P]) -> None:
        """`own_ports` gets each loopback port that this browser or its proxies listen on, while they do."""
        self.id = instance.id
        self.sealed = instance.sealed
        self.sockets = instance.cdp.parent if isinstance(instance.cdp, Path) else None
        """The folder of a sealed browser's sockets."""
        self.started_at = time.monotonic()
        self.lost = False
        self.contexts: dict[int, BrowserContext[P] | None] = {}
        """By number. None while that context is being made."""
        self.spare: BrowserContext[P] | None = None
        """A pooled browser's context that was made ahead, and that no session has had."""
        self._making_spare = False
        self._runtime = runtime
        self._make_pages = make_pages
        self._instance = instance
        self._own_ports = own_ports
        self._proxies: dict[int, tuple[EgressProxy, str]] = {}
        self._driver: Driver | None = None
        self._starting_driver = asyncio.Lock()
        self._cleanup = AsyncExitStack()

    @classmethod
    async def attach(cls, runtime: Runtime, instance: Instance, own_ports: set[int], make_pages: MakePages[P]) -> Self:
        browser = cls(runtime, instance, own_ports, make_pages)
        try:
            if isinstance(instance.cdp, int):
                browser._close_port_to_pages(instance.cdp)
            if instance.driver_port:
                browser._close_port_to_pages(instance.driver_port)
            await browser._proxy(0)
            browser.endpoint = await Endpoint.discover(instance.cdp)
            browser._cleanup.push_async_callback(browser.endpoint.close)
            browser.connection = Connection(await browser.endpoint.connect(), browser._on_lost)
            browser._cleanup.push_async_callback(browser.connection.close)
            browser._targets = await watch_targets(browser.connection)
        except BaseException:
            await browser.detach()
            raise
        return browser

    @property
    def free_number(self) -> int | None:
        return next((number for number in range(1, MAX_POOLED_CONTEXTS + 1) if number not in self.contexts), None)

    @property
    def proxy_address(self) -> str:
        """That of the default context's proxy, as the browser dials it."""
        return self._proxies[0][1].removeprefix("http://")

    @property
    def is_empty(self) -> bool:
        return len(self.contexts) == bool(self.spare)

    async def make_spare(self) -> None:
        if not (self.spare or self._making_spare) and (number := self.free_number):
            self._making_spare = True
            try:
                with suppress(CdpError):
                    self.spare = await self.make_context(number)
            finally:
                self._making_spare = False

    async def take_context(self) -> BrowserContext[P] | None:
        """In a pooled browser. None if it is full."""
        context, self.spare = self.spare, None
        return context or (await self.make_context(number) if (number := self.free_number) else None)

    async def make_context(self, number: int, context_id: str | None = None) -> BrowserContext[P]:
        """Number 0 is the default context. Any other gets a new context, unless it is taking back `context_id`."""
        self.contexts[number] = None
        try:
            proxy, proxy_url = await self._proxy(number)
            if number and context_id is None:
                settings = {"proxyServer": proxy_url, "proxyBypassList": PROXY_BYPASS}
                made = await self.connection.browser.send("Target.createBrowserContext", settings)
                context_id = made["browserContextId"]
            exchange = Exchange(self._instance.exchange / str(number), self._instance.exchange_inside / str(number))
            pages = self._make_pages(self._targets, context_id, exchange)
            context = BrowserContext(
                self, ContextRecord(browser_id=self.id, number=number, context_id=context_id), proxy, exchange, pages
            )
            self.contexts[number] = context
            await pages.start()
        except BaseException:
            await self.vacate(number)
            raise
        return context

    async def vacate(self, number: int) -> None:
        """Disposes of a pooled context, after which its number may be taken again."""
        if context := self.contexts[number]:
            await context.pages.close()
            if context.record.context_id:
                await self.dispose_context(context.record.context_id)
            await asyncio.to_thread(context.exchange.clear)
        del self.contexts[number]

    async def dispose_context(self, context_id: str) -> None:
        with suppress(CdpError):
            await self.connection.browser.send("Target.disposeBrowserContext", {"browserContextId": context_id})

    async def driver(self) -> Driver:
        """Its ChromeDriver, which starts on first use."""
        async with self._starting_driver:
            if self._driver is None:
                address = await self._runtime.driver(self._instance)
                if isinstance(address.listening, int):
                    self._close_port_to_pages(address.listening)
                self._driver = Driver(address)
                self._cleanup.push_async_callback(self._driver.close)
        return self._driver

    @contextmanager
    def starting_bidi(self) -> Iterator[None]:
        """Keeps the page that ChromeDriver opens for itself from becoming one of the session's tabs."""
        self._targets.expects_drivers_page = True
        try:
            yield
        finally:
            self._targets.expects_drivers_page = False

    async def limit_cpu(self, cpus: float | None) -> None:
        await self._runtime.limit_cpu(self.id, cpus)

    async def kill(self) -> None:
        """Removes it at once, whatever is using it."""
        await self._runtime.stop(self.id)

    async def detach(self) -> None:
        """Lets go of the browser, which goes on running with no way out."""
        for context in filter(None, list(self.contexts.values())):
            await context.pages.close()
        await self._cleanup.aclose()

    async def _proxy(self, number: int) -> tuple[EgressProxy, str]:
        if number not in self._proxies:
            opened = self._runtime.open_listener(self.id, number)
            if isinstance(address := opened.listener.getsockname(), tuple):
                self._close_port_to_pages(address[1])
            proxy = await EgressProxy.listen(opened.listener)
            self._cleanup.callback(proxy.close)
            self._proxies[number] = (proxy, opened.proxy_url)
        return self._proxies[number]

    def _close_port_to_pages(self, port: int) -> None:
        self._own_ports.add(port)
        self._cleanup.callback(self._own_ports.discard, port)

    def _on_lost(self) -> None:
        self.lost = True
        for context in filter(None, list(self.contexts.values())):
            context.on_lost()
