"""Placement and routing in a real Redis, with a small fleet and a large one."""

import asyncio
import itertools
import random
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from datetime import timedelta

from benchmarks.arena import Arena
from benchmarks.timing import Contender, Row, Stopwatch, race
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node, pool_name
from cellwright_core.infra.routing.connection import connect_redis
from cellwright_core.infra.routing.directory import Directory
from cellwright_core.infra.routing.slots import Slot, Slots
from tests.harness.services import private_redis

_SESSIONS_A_NODE = 50
_CALLS = 200


class _Fleet:
    def __init__(self, url: str, nodes: int) -> None:
        self._redis = connect_redis(url)
        self._slots, self._directory = Slots(self._redis), Directory(self._redis)
        self._nodes = nodes
        self._expires = now() + timedelta(hours=1)
        self._numbers = itertools.count()
        self._random = random.Random(0)

    async def fill(self) -> None:
        await self._redis.set("cw:ready", 1)
        for n in range(self._nodes):
            routes = (Slot(f"s{n}-{k}", f"w{k}", f"n{n}", self._expires) for k in range(_SESSIONS_A_NODE))
            await self._slots.restore(routes)
            await self._slots.register(Node(id=f"n{n}", endpoint="unix:///none", mode="hosted", capacity=64), 3600)

    async def place(self) -> None:
        session = f"new{next(self._numbers)}"
        node = await self._slots.reserve(session, "w0", 10**6, pool_name(None, sealed=True, proxy=False))
        assert isinstance(node, Node)
        slot = Slot(session, "w0", node.id, self._expires)
        assert await self._slots.confirm(slot)
        await self._slots.release(slot)

    async def route(self) -> None:
        entry = await self._directory.look_up("key", f"s{(n := self._random.randrange(self._nodes))}-0")
        assert Node.parse(entry.node).id == f"n{n}"


def routing(arena: Arena) -> Iterator[Row]:
    with ExitStack() as held:
        large, small = (_Fleet(held.enter_context(private_redis()), nodes) for nodes in (1000, 10))
        loop = held.enter_context(asyncio.Runner())

        def repeating(call: Callable[[], Awaitable[None]]) -> Contender:
            async def calls() -> None:
                for _ in range(_CALLS):
                    await call()

            def run(timed: Stopwatch) -> None:
                with timed():
                    loop.run(calls())
                timed.ms /= _CALLS

            return run

        for fleet in (large, small):
            loop.run(fleet.fill())
        for work, call in (("Place and release a session", _Fleet.place), ("Find a route", _Fleet.route)):
            ours = {"1,000 nodes, 50,000 routes": repeating(call.__get__(large))}
            yield race(Row(work, target="2× or less"), ours, {"10 nodes": repeating(call.__get__(small))}, arena.rounds)
