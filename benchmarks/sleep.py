"""Sleeping sessions: what a thousand of them cost a node, and how long one takes to wake."""

import random
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks.arena import Arena
from benchmarks.timing import Contender, Row, Stopwatch, race, until_quiet
from cellwright import Session
from cellwright._sync.sessions import Sessions
from tests.sleep.shop import SHOP, assert_is_back, shop_in

_SLEEPERS = 1000
_CAPACITY = 10


def _waking(sessions: Sessions, url: str, sleepers: list[Session], rounds: int, work: str) -> Row:
    def wake(timed: Stopwatch) -> None:
        session = sleepers.pop(random.randrange(len(sleepers)))
        with timed():
            session.wake()
        assert assert_is_back(session).not_restored == []
        session.close()

    def create(timed: Stopwatch) -> None:
        with timed():
            session = sessions.create(url, tier=sleepers[0].info.tier)
        session.close()

    row = Row(work, target="2× or less")
    return race(row, {"wake": wake}, {"our create with that URL": create}, rounds, until_quiet)


def _asleep(session: Session) -> Session:
    session.sleep()
    return session


def wake(arena: Arena) -> Iterator[Row]:
    client, url = arena.docker.sdk(), str(arena.site.page(SHOP))
    sleepers = [_asleep(shop_in(client, url)) for _ in range(arena.rounds + 3)]
    yield _waking(client.sessions, url, sleepers, arena.rounds, "Wake a session, with its cart and its draft")

    def clicking(session: Session) -> Contender:
        def run(timed: Stopwatch) -> None:
            with timed():
                session.click("button")

        return run

    with client.sessions.create(url, durable=True) as durable, client.sessions.create(url) as plain:
        yield race(Row("A click"), {"durable": clicking(durable)}, {"not durable": clicking(plain)}, arena.rounds)


def sleepers(arena: Arena) -> Iterator[Row]:
    with Arena(arena.rounds) as own:
        stack, url = own.stack("process", capacity=_CAPACITY), str(arena.site.page(SHOP))
        client, node = stack.sdk(), psutil.Process(stack.pid("node"))

        def put_to_sleep(count: int) -> list[Session]:
            with ThreadPoolExecutor(2) as threads:
                return list(threads.map(lambda _: _asleep(shop_in(client, url)), range(count)))

        def node_mb() -> float:
            until_quiet()
            return float(sum(part.memory_full_info().pss for part in [node, *node.children(recursive=True)]) / 2**20)

        asleep = put_to_sleep(_SLEEPERS // 20)
        baseline_mb = node_mb()
        asleep += put_to_sleep(_SLEEPERS - len(asleep))
        assert len(list(client.sessions.list(status="sleeping"))) == _SLEEPERS
        held = {f"{_SLEEPERS:,} sleeping": [node_mb()]}
        work = f"Memory of a node with a capacity of {_CAPACITY}, and of its warm browsers"
        yield Row(work, "MB", ours=held, peers={f"{_SLEEPERS // 20} sleeping": [baseline_mb]})
        yield _waking(client.sessions, url, asleep, arena.rounds, "Wake any of them")
