"""Acting on pages and reading them, beside agent-browser and Playwright MCP."""

import itertools
import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack

from benchmarks.arena import Arena
from benchmarks.peers import StdioMcp, stdio_mcp
from benchmarks.timing import Contender, Row, Stopwatch, race, until_quiet
from tests.harness.stack import COMMAND

# The path below the Python manual, and the text of the last section, which a whole-page snapshot must reach.
_PAGES = {
    "medium (110 KB)": ("library/json.html", "Command line options"),
    "700 KB": ("library/stdtypes.html", "Integer string conversion length limitation"),
}


def _ref(snapshot: str, name: str) -> str:
    found = re.search(rf'"{name}".*?ref=(\w+)', snapshot)
    assert found, snapshot[:500]
    return found[1]


def _counting(click: Callable[[], str]) -> Contender:
    """Each reply must show the count that its own click made."""
    counts = itertools.count(1)

    def run(timed: Stopwatch) -> None:
        with timed():
            snapshot = click()
        assert re.search(rf"Count {next(counts)}\b", snapshot), snapshot

    return run


def _showing(take: Callable[[], str], text: str, most_chars: int | None = None) -> Contender:
    def run(timed: Stopwatch) -> None:
        with timed():
            snapshot = take()
        assert text.lower() in snapshot.lower().replace("-", " ")
        assert len(snapshot) <= (most_chars or len(snapshot))

    return run


def _our_mcp(arena: Arena, held: ExitStack) -> StdioMcp:
    return held.enter_context(stdio_mcp([*COMMAND, "mcp"], arena.docker.env))


def click(arena: Arena) -> Iterator[Row]:
    url, sessions = arena.small_page, arena.docker.sdk().sessions
    with ExitStack() as held:
        recorded, unrecorded = (held.enter_context(sessions.create(url, record=record)) for record in (True, False))
        ours = _ref(recorded.snapshot().snapshot, "Add")
        assert _ref(unrecorded.snapshot().snapshot, "Add") == ours
        batch = {"actions": [{"type": "click", "ref": ours}]}
        rest, by_rest = arena.rest(), held.enter_context(sessions.create(url))
        assert _ref(by_rest.snapshot().snapshot, "Add") == ours
        mcp = _our_mcp(arena, held)
        over_mcp = {"session": mcp.call("open", url=url).split()[1], **batch}

        agent, playwright = arena.agent_browser, arena.playwright_mcp
        agent("open", url)
        agents = _ref(agent("snapshot"), "Add")
        playwright.call("browser_navigate", url=url)
        playwrights = _ref(playwright.call("browser_snapshot"), "Add")

        def click_with_playwright() -> str:
            playwright.call("browser_click", target=playwrights)
            return playwright.call("browser_snapshot")

        until_quiet()
        yield race(
            Row("Click, settle and snapshot on a small page", target="0.7× or less"),
            {
                "REST": _counting(lambda: rest.post(f"/v1/sessions/{by_rest.id}/actions", batch)["snapshot"]),
                "Python SDK": _counting(lambda: recorded.click(ours).snapshot or ""),
                "MCP over stdio": _counting(lambda: mcp.call("act", snapshot="view", **over_mcp)),
            },
            {
                "agent-browser": _counting(lambda: agent("batch", f"click @{agents}", "snapshot")),
                "Playwright MCP": _counting(click_with_playwright),
            },
            5 * arena.rounds,
            lambda: time.sleep(0.03),  # So that none pays for the last one's repaint.
        )

        def in_a_row(click_once: Callable[[], object]) -> Contender:
            def run(timed: Stopwatch) -> None:
                with timed():
                    for _ in range(20):
                        click_once()
                timed.ms /= 20

            return run

        yield race(
            Row("A step among 20 in a row, with recording and without", target="1.2× or less"),
            {"recorded": in_a_row(lambda: recorded.click(ours))},
            {"not recorded": in_a_row(lambda: unrecorded.click(ours))},
            arena.rounds,
            until_quiet,
        )


def snapshots(arena: Arena) -> Iterator[Row]:
    agent, playwright = arena.agent_browser, arena.playwright_mcp
    pages = {"small": (arena.small_page, "Count 0")}
    pages |= {size: (f"{arena.site.origin}/docs/{path}", text) for size, (path, text) in _PAGES.items()}
    with arena.docker.sdk().sessions.create() as session:
        for size, (url, text) in pages.items():
            session.navigate(url)
            agent("open", url)
            playwright.call("browser_navigate", url=url)
            until_quiet()
            yield race(
                Row(f"Snapshot of the {size} page", target="default 0.03×, whole 0.2×" * (size == "700 KB")),
                {
                    "default": _showing(lambda: session.snapshot().snapshot, "heading", 8000),
                    "whole page": _showing(lambda: session.snapshot(mode="full", max_chars=2_000_000).snapshot, text),
                },
                {
                    "agent-browser": _showing(lambda: agent("snapshot"), text),
                    "Playwright MCP": _showing(lambda: playwright.call("browser_snapshot"), text),
                },
                arena.rounds,
            )


def tool_list(arena: Arena) -> Iterator[Row]:
    def size(client: StdioMcp) -> list[float]:
        return [len(json.dumps(client.request("tools/list", {})["tools"], separators=(",", ":")))]

    with ExitStack() as held:
        ours, peers = {"Cellwright": size(_our_mcp(arena, held))}, {"Playwright MCP": size(arena.playwright_mcp)}
    yield Row("MCP tool list", "characters", "8,000 or fewer", ours=ours, peers=peers)
