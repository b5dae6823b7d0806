"""A running browser, and the seats in it that sessions take."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field
from typing import Self

from pydantic import BaseModel

from cellwright_node.cdp.connection import CdpError, Connection
from cellwright_node.cdp.endpoint import Endpoint
from cellwright_node.egress.proxy import EgressProxy
from cellwright_node.exchange import Exchange
from cellwright_node.page.engine import Engine, watch_targets
from cellwright_node.runtimes.base import POOLED_LANES, Instance, Runtime
from cellwright_node.runtimes.flags import PROXY_BYPASS


class SeatRecord(BaseModel, frozen=True):
    """What the journal keeps, so that a restarted node can find the seat again."""

    browser_id: str
    lane: int
    context_id: str | None


@dataclass(eq=False)
class Seat:
    """A session's place: the default context of a whole browser, or one context of a pooled browser."""

    browser: "Browser"
    record: SeatRecord
    proxy: EgressProxy
    exchange: Exchange
    engine: Engine
    on_lost: Callable[[], object] = field(default=lambda: None)


class Browser:
    endpoint: Endpoint
    connection: Connection

    def __init__(self, runtime: Runtime, instance: Instance, own_ports: set[int]) -> None:
        """`own_ports` gets each loopback port that this browser or its proxies listen on, while they do."""
        self.id = instance.id
        self.sealed = instance.sealed
        self.started_at = time.monotonic()
        self.lost = False
        self.seats: dict[int, Seat | None] = {}
        """By lane. None while that seat is being made."""
        self.spare: Seat | None = None
        """A pooled browser's seat that was made ahead, and that no session has had."""
        self._making_spare = False
        self._runtime = runtime
        self._instance = instance
        self._own_ports = own_ports
        self._lanes: dict[int, tuple[EgressProxy, str]] = {}
        self._cleanup = AsyncExitStack()

    @classmethod
    async def attach(cls, runtime: Runtime, instance: Instance, own_ports: set[int]) -> Self:
        browser = cls(runtime, instance, own_ports)
        try:
            if isinstance(instance.cdp, int):
                browser._close_port_to_pages(instance.cdp)
            await browser._lane(0)
            browser.endpoint = await Endpoint.discover(instance.cdp)
            browser._cleanup.push_async_callback(browser.endpoint.close)
            browser.connection = Connection(await browser.endpoint.connect(), browser._on_lost)
            browser._cleanup.push_async_callback(browser.connection.close)
            await watch_targets(browser.connection)
        except BaseException:
            await browser.detach()
            raise
        return browser

    @property
    def free_lane(self) -> int | None:
        return next((lane for lane in range(1, POOLED_LANES + 1) if lane not in self.seats), None)

    @property
    def is_empty(self) -> bool:
        return len(self.seats) == bool(self.spare)

    async def make_spare(self) -> None:
        if not (self.spare or self._making_spare) and (lane := self.free_lane):
            self._making_spare = True
            try:
                with suppress(CdpError):
                    self.spare = await self.make_seat(lane)
            finally:
                self._making_spare = False

    async def take_seat(self) -> Seat | None:
        """In a pooled browser. None if it is full."""
        seat, self.spare = self.spare, None
        return seat or (await self.make_seat(lane) if (lane := self.free_lane) else None)

    async def make_seat(self, lane: int, context_id: str | None = None) -> Seat:
        """Lane 0 is the default context. Any other gets a new context, unless it is taking back `context_id`."""
        self.seats[lane] = None
        try:
            proxy, proxy_url = await self._lane(lane)
            if lane and context_id is None:
                settings = {"proxyServer": proxy_url, "proxyBypassList": PROXY_BYPASS}
                context = await self.connection.browser.send("Target.createBrowserContext", settings)
                context_id = context["browserContextId"]
            exchange = Exchange(self._instance.exchange / str(lane), self._instance.exchange_inside / str(lane))
            engine = Engine(self.connection, context_id, exchange)
            seat = Seat(self, SeatRecord(browser_id=self.id, lane=lane, context_id=context_id), proxy, exchange, engine)
            self.seats[lane] = seat
            await engine.start()
        except BaseException:
            await self.vacate(lane)
            raise
        return seat

    async def vacate(self, lane: int) -> None:
        """Disposes of a pooled seat, after which its lane may be taken again."""
        if seat := self.seats[lane]:
            await seat.engine.close()
            if seat.record.context_id:
                await self.dispose_context(seat.record.context_id)
            await asyncio.to_thread(seat.exchange.clear)
        del self.seats[lane]

    async def dispose_context(self, context_id: str) -> None:
        with suppress(CdpError):
            await self.connection.browser.send("Target.disposeBrowserContext", {"browserContextId": context_id})

    async def detach(self) -> None:
        """Lets go of the browser, which goes on running with no way out."""
        for seat in filter(None, list(self.seats.values())):
            await seat.engine.close()
        await self._cleanup.aclose()

    async def _lane(self, number: int) -> tuple[EgressProxy, str]:
        if number not in self._lanes:
            lane = self._runtime.open_lane(self.id, number)
            if isinstance(address := lane.listener.getsockname(), tuple):
                self._close_port_to_pages(address[1])
            proxy = await EgressProxy.listen(lane.listener)
            self._cleanup.callback(proxy.close)
            self._lanes[number] = (proxy, lane.proxy_url)
        return self._lanes[number]

    def _close_port_to_pages(self, port: int) -> None:
        self._own_ports.add(port)
        self._cleanup.callback(self._own_ports.discard, port)

    def _on_lost(self) -> None:
        self.lost = True
        for seat in filter(None, list(self.seats.values())):
            seat.on_lost()
