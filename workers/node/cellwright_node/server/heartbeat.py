"""Reports to the plane through any replica, and carries out the orders in its reply."""

import asyncio
import itertools
from contextlib import AsyncExitStack, suppress

import aiohttp
import structlog

from cellwright_node.server.host import Host
from cellwright_node.session.lifecycle import State
from cellwright_plumbing.transport import open_client, raise_problem
from cellwright_protocol.nodes import HEARTBEAT_PATH, Counters, Heartbeat, Orders
from cellwright_wire.errors import CellwrightError

log = structlog.get_logger()

_RETRY_S = 0.25
_DURABLE_S = 0.7
"""How soon the plane hears that a durable session has changed."""
_TIMEOUT = aiohttp.ClientTimeout(total=5)


class Heartbeats:
    def __init__(self, host: Host) -> None:
        self.registered = False
        """Whether the last heartbeat was taken."""
        self._host = host
        self._told_sizes: dict[str, int] = {}
        self._counted: dict[str, Counters] = {}
        """What the plane has, so that an idle session costs it no write."""

    async def run(self) -> None:
        settings = self._host.settings
        async with AsyncExitStack() as stack:
            clients = [open_client(url, settings.credential.grant) for url in settings.plane_urls]
            replicas = itertools.cycle([await stack.enter_async_context(client) for client in clients])
            replica = next(replicas)
            while True:
                self._host.news.clear()
                # An order is about the copy that this beat tells of. A later one may have taken its place by then.
                reported = dict(self._host.sessions)
                try:
                    orders = await self._beat(replica)
                except (aiohttp.ClientError, TimeoutError, ValueError, CellwrightError) as error:
                    refused = isinstance(error, CellwrightError) and error.status < 500
                    if self.registered or refused:
                        log.warning("heartbeat not taken", error=str(error) or repr(error))
                    self.registered, replica = False, next(replicas)
                    await asyncio.sleep(5 if refused else _RETRY_S)
                    continue
                self.registered = True
                for session_id in (*orders.kill, *orders.discard):
                    if session_id in reported and self._host.sessions.get(session_id) is reported[session_id]:
                        self._host.release(session_id, discard=session_id in orders.discard)
                for session_id, secrets in orders.resume.items():
                    self._host.resume(session_id, secrets)
                await self._until_due(orders.interval_s)

    async def _until_due(self, interval_s: float) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(interval_s):
                while not self._host.news.is_set():
                    with suppress(TimeoutError):
                        await asyncio.wait_for(self._host.news.wait(), _DURABLE_S)
                    if self._durable_sizes() != self._told_sizes:
                        return

    def _durable_sizes(self) -> dict[str, int]:
        return {s.id: sum(s.files.extent) for s in self._host.in_state(State.SERVING) if s.spec.options.durable}

    async def _beat(self, replica: aiohttp.ClientSession) -> Orders:
        host, settings = self._host, self._host.settings
        counters = {session.id: session.counters for session in host.sessions.values()}
        self._told_sizes = self._durable_sizes()
        beat = Heartbeat(
            capacity=settings.capacity,
            trust_cdp=settings.trust_cdp or host.pool.seals,
            allow_upstream_proxy=settings.upstream_proxy_allowed,
            draining=host.draining,
            load=round(min(host.load, 100), 2),
            live=[session.id for session in host.in_state(State.WAITING, State.SERVING, State.STOPPING)],
            adopted=[session.id for session in host.adopted],
            ended=[session.id for session in host.in_state(State.ENDED)],
            asleep=[session.id for session in host.sessions.values() if session.outcome and session.outcome.asleep],
            placements={s.id: s.spec.placement for s in host.sessions.values() if s.spec.placement > 1},
            durable=self._told_sizes,
            counters={name: now for name, now in counters.items() if now != self._counted.get(name, Counters())},
            spooled=host.spool.overdue(),
        )
        async with replica.post(HEARTBEAT_PATH, json=beat.model_dump(mode="json"), timeout=_TIMEOUT) as response:
            await raise_problem(response)
            self._counted = counters
            host.spool.reminded(beat.spooled)
            return Orders.model_validate_json(await response.read())
