"""Extraction, named targets, routines, PDFs and sleep, at one size and at ten times that."""

import json
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from aiohttp import web

from benchmarks.arena import Arena
from benchmarks.peers import stdio_mcp
from benchmarks.scale import tenfold, timing
from benchmarks.timing import Contender, Row, Stopwatch, until_quiet
from cellwright import Session
from tests.harness.stack import COMMAND

Act = Callable[[str, dict[str, Any]], str]
"""Runs one action in a session, and gives the reply as text."""

_ROWS_A_PAGE = 25


def _table(numbers: range) -> str:
    rows = "".join(f"<tr><td>Item {n}<td>{n % 97}.50<td><button value={n}>Buy</button>" for n in numbers)
    return f"<table onclick='document.title=`Got ${{event.target.value}}`'><tr><th>Name<th>Price<th>Order{rows}</table>"


def _interfaces(arena: Arena, held: ExitStack) -> dict[str, Act]:
    rest, sessions, env = arena.rest(), arena.docker.sdk().sessions, arena.docker.env
    mcp = held.enter_context(stdio_mcp([*COMMAND, "mcp"], env))

    def by_cli(session_id: str, action: dict[str, Any]) -> str:
        command = [*COMMAND, "act", "-", "--session", session_id]
        return subprocess.check_output(command, input=json.dumps(action), env=env, text=True)

    return {
        "REST": lambda id, action: json.dumps(rest.post(f"/v1/sessions/{id}/actions", {"actions": [action]})),
        "Python SDK": lambda id, action: sessions.attach(id).act([action]).model_dump_json(),
        "MCP": lambda id, action: mcp.call("act", session=id, actions=[action]),
        "CLI": by_cli,
    }


def actions(arena: Arena) -> Iterator[Row]:
    async def paged(request: web.Request) -> web.Response:
        left = int(request.query["left"])
        table = _table(range((left - 1) * _ROWS_A_PAGE, left * _ROWS_A_PAGE))
        link = f"<a id=next href='?left={left - 1}'>Next</a>" * (left > 1)
        return web.Response(text=table + link, content_type="text/html")

    def code(lines: int) -> str:
        return "".join(f"def f{n}():\n    return {n}\n" for n in range(lines // 2))

    pages, rows = arena.site.route(paged), {"type": "extract", "selector": "table", "rows": True, "max_rows": 10_000}
    # For a size, each gives a page, an action, and a text that the reply must have.
    jobs: dict[tuple[str, int], Callable[[int], tuple[str, dict[str, Any], str]]] = {
        ("`extract` a table, by rows", 10_000): lambda n: (arena.site.page(_table(range(n))), rows, "Item 0"),
        ("`extract` with `next`, by pages", 40): lambda n: (
            f"{pages}?left={n}",
            rows | {"next": {"selector": "#next"}},
            "Item 0",
        ),
        ("Click by role, name and row, by rows", 10_000): lambda n: (
            arena.site.page(_table(range(n))),
            {"type": "click", "target": {"role": "button", "name": "Buy", "context": f"Item {n - 1}"}},
            f"Got {n - 1}",
        ),
        ("`insert_text`, by lines", 4000): lambda n: (
            arena.site.page("<textarea oninput='document.title=`Got ${value.length}`'></textarea>"),
            {"type": "insert_text", "selector": "textarea", "text": code(n)},
            f"Got {len(code(n))}",
        ),
    }
    with ExitStack() as held:
        session = held.enter_context(arena.docker.sdk().sessions.create())

        def run(act: Act, url: str, action: dict[str, Any], expected: str, timed: Stopwatch) -> None:
            session.navigate(url, snapshot="none")
            until_quiet()
            with timed():
                reply = act(session.id, action)
            assert expected in reply, reply[:500]

        interfaces = _interfaces(arena, held)
        for (work, large), job in jobs.items():
            for name, act in interfaces.items():
                yield tenfold(f"{work}: {name}", large, lambda n, act=act, job=job: partial(run, act, *job(n)), 1)


def reading(arena: Arena) -> Iterator[Row]:
    client = arena.docker.sdk()
    with client.sessions.create() as session:

        def labelled(rows: int) -> Contender:
            def run(timed: Stopwatch) -> None:
                session.navigate(url, snapshot="none")
                with timed():
                    assert session.screenshot(labels=True)

            url = arena.site.page(_table(range(rows)))
            return run

        def scraped_pdf(pages: int) -> Contender:
            sheets = (f"<p style='break-after: page'>Sheet {n}. {'Some words. ' * 300}" for n in range(pages))
            session.navigate(arena.site.page("".join(sheets)), snapshot="none")
            printed = session.pdf()

            async def serve(_request: web.Request) -> web.Response:
                return web.Response(body=printed, content_type="application/pdf")

            url = arena.site.route(serve)
            return timing(lambda: f"Sheet {pages - 1}." in (client.scrape(url).markdown or ""))

        yield tenfold("Screenshot with labels, by rows", 10_000, labelled)
        yield tenfold("Scrape a PDF, by pages", 300, scraped_pdf)


def routines(arena: Arena) -> Iterator[Row]:
    client, url = arena.docker.sdk(), arena.site.page("<p id=said></p><script>said.append(location.search)</script>")
    each = [
        {"type": "navigate", "url": url + "?n={{item}}"},
        {"type": "extract", "selector": "#said", "output": "said"},
    ]
    routine = client.routines.create("Each", steps=[{"type": "for_each", "items": "all", "as": "item", "steps": each}])

    def looping(count: int) -> Contender:
        def run() -> bool:
            items = client.routines.run(routine.id, {"all": [str(n) for n in range(count)]}).items
            return len(items) == count and f"n={count - 1}" in str(items[-1].outputs)

        return timing(run)

    yield tenfold("A routine's `for_each`, by items", 300, looping, 1)


def long_sleeps(arena: Arena) -> Iterator[Row]:
    sessions = arena.docker.sdk().sessions

    def sleeping(prepare: Callable[[Session], object]) -> Contender:
        prepare(session := held.enter_context(sessions.create(arena.small_page)))

        def run(timed: Stopwatch) -> None:
            with timed():
                session.sleep()
                page = session.snapshot()
            assert (page.woke, page.not_restored, page.title) == (True, [], "Counter")

        return run

    def take_steps(count: int, session: Session) -> None:
        for _ in range(count // 100):
            assert session.act([{"type": "click", "selector": "button"}] * 100).ok

    def open_tabs(count: int, session: Session) -> None:
        for _ in range(count - 1):
            session.new_tab(arena.small_page)

    with ExitStack() as held:
        yield tenfold("Sleep and wake, by steps recorded", 2000, lambda n: sleeping(partial(take_steps, n)))
        yield tenfold("Sleep and wake, by tabs", 10, lambda n: sleeping(partial(open_tabs, n)))
