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
_TIMEOUT = aiohttp.ClientTimeout(total=5)


class Heartbeats:
    def __init__(self, host: Host) -> None:
        self.registered = False
        """Whether the last heartbeat was taken."""
        self._host = host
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
                for session_id in orders.kill:
                    self._host.release(session_id)
                for session_id, secrets in orders.resume.items():
                    self._host.resume(session_id, secrets)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._host.news.wait(), orders.interval_s)

    async def _beat(self, replica: aiohttp.ClientSession) -> Orders:
        host, settings = self._host, self._host.settings
        counters = {session.id: session.counters for session in host.sessions.values()}
        beat = Heartbeat(
            capacity=settings.capacity,
            trust_cdp=settings.trust_cdp or host.pool.seals,
            allow_upstream_proxy=settings.upstream_proxy_allowed,
            draining=host.draining,
            live=[session.id for session in host.in_state(State.WAITING, State.SERVING, State.STOPPING)],
            adopted=[session.id for session in host.adopted],
            ended=[session.id for session in host.in_state(State.ENDED)],
            counters={name: now for name, now in counters.items() if now != self._counted.get(name, Counters())},
            spooled=host.spool.overdue(),
        )
        async with replica.post(HEARTBEAT_PATH, json=beat.model_dump(mode="json"), timeout=_TIMEOUT) as response:
            await raise_problem(response)
            self._counted = counters
            host.spool.reminded(beat.spooled)
            return Orders.model_validate_json(await response.read())
