"""What one session's load costs another's steps."""

import multiprocessing
import time
from collections.abc import Iterator
from multiprocessing.synchronize import Event

from benchmarks.arena import Arena
from benchmarks.timing import Contender, Row, Stopwatch, race, until_quiet
from tests.harness.cdp import RawCdp

_UNDER_WAY_S = 1
_LOADS = {
    "beside a busy page": "Math.random()",
    "beside one that floods its console and its CDP client": "console.log('x'.repeat(200))",
}


def _repeat_in_page(cdp_url: str, statement: str, started: Event) -> None:
    """In a process of its own, so that reading the flood does not hold the interpreter that is being timed."""
    with RawCdp(cdp_url) as cdp:
        page = cdp.attach()
        cdp.call("Runtime.enable", session=page)
        loop = f"void (async () => {{ for (;;) {{ {statement}; await scheduler.yield() }} }})()"
        cdp.call("Runtime.evaluate", {"expression": loop}, page)
        started.set()
        for _ in cdp.socket:
            pass


def neighbours(arena: Arena) -> Iterator[Row]:
    create, processes = arena.docker.sdk().sessions.create, multiprocessing.get_context("spawn")
    with create(arena.small_page) as quiet:

        def clicks(timed: Stopwatch) -> None:
            with timed():
                assert all(quiet.click("button").ok for _ in range(50))
            timed.ms /= 50

        def beside(statement: str) -> Contender:
            def run(timed: Stopwatch) -> None:
                with create(arena.small_page) as noisy:
                    until_quiet()
                    started = processes.Event()
                    client = processes.Process(target=_repeat_in_page, args=(noisy.cdp_url, statement, started))
                    client.start()
                    assert started.wait(20)
                    time.sleep(_UNDER_WAY_S)
                    clicks(timed)
                    assert client.is_alive()
                    client.terminate()
                    client.join()

            return run

        loads = {name: beside(statement) for name, statement in _LOADS.items()}
        yield race(
            Row("A step, among 50 in a row", target="1.5× or less"), loads, {"alone": clicks}, 3, until_quiet, warm_up=0
        )
