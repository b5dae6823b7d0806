"""Starting, holding and ending sessions, beside Browserless."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import psutil

from benchmarks.arena import Arena
from benchmarks.timing import Contender, Row, Stopwatch, race, until_quiet
from cellwright import Cellwright
from cellwright._sync.sessions import Sessions
from tests.harness.cdp import RawCdp

_WORKERS = 4
_SUSTAINED_S = 10
_IDLE_SESSIONS = 12


def _visit(arena: Arena, cdp_url: str) -> None:
    browser = arena.chromium.connect_over_cdp(cdp_url, no_defaults=True)
    context = browser.contexts[0]
    page = context.pages[0] if context.pages else context.new_page()
    response = page.goto(arena.small_page)
    assert response
    assert response.ok
    browser.close()


def _lifecycle_of(arena: Arena, client: Cellwright) -> Contender:
    def run(timed: Stopwatch) -> None:
        with timed(), client.sessions.create() as session:
            _visit(arena, session.cdp_url or "")
        assert session.info.status == "closed"

    return run


def lifecycle(arena: Arena) -> Iterator[Row]:
    def browserless(timed: Stopwatch) -> None:
        with timed():
            _visit(arena, arena.browserless[0])

    row = Row("Create, connect Playwright, load a page, release", target="0.3× or less")
    ours = {
        "warm Docker cell": _lifecycle_of(arena, arena.docker.sdk()),
        "warm process": _lifecycle_of(arena, arena.process.sdk()),
    }
    yield race(row, ours, {"Browserless": browserless}, arena.rounds, until_quiet)


def create(arena: Arena) -> Iterator[Row]:
    sessions, rest = arena.docker.sdk().sessions, arena.rest()

    def creating(create_one: Callable[[], str]) -> Contender:
        def run(timed: Stopwatch) -> None:
            with timed():
                session_id = create_one()
            with sessions.attach(session_id) as session:
                assert session.evaluate("innerWidth") == 1280

        return run

    def browserless(timed: Stopwatch) -> None:
        with timed():
            browser = arena.chromium.connect_over_cdp(arena.browserless[0], no_defaults=True)
        browser.close()

    row = Row("`POST /v1/sessions` from the warm pool", target="0.05× or less")
    ours = {
        "REST": creating(lambda: rest.post("/v1/sessions", {})["id"]),
        "Python SDK": creating(lambda: sessions.create().id),
    }
    yield race(row, ours, {"Browserless launch and connect": browserless}, arena.rounds, until_quiet)


def cold(arena: Arena) -> Iterator[Row]:
    with Arena(arena.rounds) as own:
        ours = {f"cold {name}": _lifecycle_of(arena, own.stack(name, warm=0).sdk()) for name in ("docker", "process")}
        yield race(Row("The same whole cycle, with no warm pool"), ours, {}, 10, until_quiet)


def bursts(arena: Arena) -> Iterator[Row]:
    def burst(open_one: Callable[[ExitStack], object], timed: Stopwatch) -> None:
        with ExitStack() as held, timed(), ThreadPoolExecutor(10) as threads:
            list(threads.map(open_one, [held] * 10))

    def ours(sessions: Sessions, timed: Stopwatch) -> None:
        burst(lambda held: held.enter_context(sessions.create()), timed)

    def first(runtime: str, timed: Stopwatch) -> None:
        with Arena(1) as fresh:
            sessions = fresh.stack(runtime).sdk().sessions
            sessions.create().close()
            until_quiet()
            ours(sessions, timed)

    def announced(timed: Stopwatch) -> None:
        with Arena(1) as fresh:
            sessions = fresh.stack("docker").sdk().sessions
            sessions.create().close()
            assert sessions.warm(10).ready == 10
            until_quiet()
            ours(sessions, timed)

    def after_a_lull() -> None:
        time.sleep(2)  # The pool refills for a burst only once a second has passed with no create.
        until_quiet()

    peer: dict[str, Contender] = {
        "Browserless": partial(burst, lambda held: held.enter_context(RawCdp(arena.browserless[0])).pages())
    }
    seen: dict[str, Contender] = {
        "Docker cells": partial(ours, arena.docker.sdk().sessions),
        "processes": partial(ours, arena.process.sdk().sessions),
    }
    row = Row("Ten sessions at once, when such a burst has been seen before", target="0.5× or less")
    yield race(row, seen, peer, 3, after_a_lull, warm_up=1)
    unseen: dict[str, Contender] = {
        "Docker cells, unannounced": partial(first, "docker"),
        "processes, unannounced": partial(first, "process"),
        "Docker cells, asked for ahead": announced,
    }
    yield race(Row("The first such burst, with two browsers warm"), unseen, peer, 2, until_quiet, warm_up=0)


def round_trip(arena: Arena) -> Iterator[Row]:
    def pinging(cdp: RawCdp) -> Contender:
        def run(timed: Stopwatch) -> None:
            with timed():
                for _ in range(200):
                    assert cdp.call("Browser.getVersion")["product"]
            timed.ms /= 200

        return run

    with ExitStack() as held:
        ours = {
            name: pinging(held.enter_context(RawCdp(held.enter_context(stack.sdk().sessions.create()).cdp_url)))
            for name, stack in (("Docker cell", arena.docker), ("process", arena.process))
        }
        peer = pinging(held.enter_context(RawCdp(arena.browserless[0])))
        until_quiet()
        yield race(Row("CDP round trip", target="1.5× or less"), ours, {"Browserless, one hop": peer}, arena.rounds)


def load(cdp_url: str, url: str) -> None:
    with RawCdp(cdp_url) as cdp:
        page = cdp.attach(None if cdp.pages() else cdp.call("Target.createTarget", {"url": "about:blank"})["targetId"])
        cdp.call("Page.navigate", {"url": url}, page)
        loaded = (
            "new Promise(done => document.readyState == 'complete' ? done() : onload = done).then(() => document.title)"
        )
        assert cdp.evaluate(page, loaded) == "Counter"


def isolated_visit(sessions: Sessions, url: str) -> None:
    with sessions.create() as session:
        load(session.cdp_url or "", url)


def shared_visit(sessions: Sessions, url: str) -> None:
    with sessions.create(tier="shared") as session:
        assert session.navigate(url, snapshot="none").title == "Counter"


def sustained(arena: Arena) -> Iterator[Row]:
    url, process, docker = arena.small_page, arena.process.sdk().sessions, arena.docker.sdk().sessions

    def rate(one: Callable[[], object]) -> Contender:
        def run(result: Stopwatch) -> None:
            started = time.monotonic()

            def work(_worker: int) -> int:
                return sum(one() is None for _ in iter(lambda: time.monotonic() - started < _SUSTAINED_S, False))

            with ThreadPoolExecutor(_WORKERS) as threads:
                result.ms = sum(threads.map(work, range(_WORKERS))) / (time.monotonic() - started)

        return run

    row = Row(
        "Sessions a second, each loading a page", "/s", "cells 0.6×, process 1×, shared 2.5×", higher_is_better=True
    )
    ours = {
        "process": rate(lambda: isolated_visit(process, url)),
        "shared tier": rate(lambda: shared_visit(process, url)),
        "Docker cell": rate(lambda: isolated_visit(docker, url)),
    }
    yield race(row, ours, {"Browserless": rate(lambda: load(arena.browserless[0], url))}, 3, until_quiet, warm_up=0)


def memory(arena: Arena) -> Iterator[Row]:
    def used_mb() -> float:
        """Every process's share of what it maps, so a cell's shim and bridges count too."""
        until_quiet()
        processes = psutil.process_iter(["memory_full_info"])
        return float(sum(p.info["memory_full_info"].pss for p in processes if p.info["memory_full_info"]) / 2**20)

    def growth(open_one: Callable[[ExitStack], object]) -> Contender:
        def run(result: Stopwatch) -> None:
            with ExitStack() as held:
                open_one(held)
                before = used_mb()
                for _ in range(_IDLE_SESSIONS):
                    open_one(held)
                result.ms = (used_mb() - before) / _IDLE_SESSIONS

        return run

    # With no warm pool, which would grow with the sessions and be counted as theirs.
    own = arena.enter_context(Arena(1))
    docker, process = (own.stack(runtime, warm=0).sdk().sessions for runtime in ("docker", "process"))
    ours = {
        "Docker cell": growth(lambda held: held.enter_context(docker.create())),
        "process": growth(lambda held: held.enter_context(process.create())),
        "shared tier": growth(lambda held: held.enter_context(process.create(tier="shared"))),
    }
    peer = growth(lambda held: held.enter_context(RawCdp(arena.browserless[0])).pages())
    yield race(
        Row("Host memory for each idle session", "MB", "80 MB or less"), ours, {"Browserless": peer}, 1, warm_up=0
    )
    own.close()
