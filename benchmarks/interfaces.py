"""The same jobs, small and large, through each interface that users call."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from benchmarks.arena import Arena
from benchmarks.callers import CALLERS
from benchmarks.timing import Contender, Row, Stopwatch, race, until_quiet
from cellwright import Session
from cellwright_node.browsers.runtimes.executable import find_browser
from tests.business.people import member_of

_BUTTON = (50, 20)
_SMALLEST_PICTURE = 2000
# Playwright's own wait needs `eval`, which the console's content security policy forbids.
_UNTIL = """async () => {
    for (const end = Date.now() + 60000; !(%s); await new Promise(requestAnimationFrame))
        if (Date.now() > end) throw Error("The page never showed it.");
}"""


def _page(rows: int) -> str:
    table = "".join(f"<tr><td>Item {n}<td><a href=#{n}>Open {n}</a><td><button>Buy</button>" for n in range(rows))
    button = '<button style="width: 200px; height: 50px" onclick="count.textContent++">Add</button>'
    return f"<title>Stock</title>{button}<p id=count>0</p><table>{table}</table>"


def interfaces(arena: Arena) -> Iterator[Row]:
    stack = arena.docker
    key = stack.new_workspace().api_key
    sessions = stack.sdk(key).sessions
    with ExitStack() as held:
        callers = {name: connect(held, stack.url, key) for name, connect in CALLERS.items()}

        def compare(work: str, job: str, check: Callable[[Any], object], *arguments: Any) -> Row:
            def run(call: Callable[..., Any], timed: Stopwatch) -> None:
                result = call(timed, *arguments)
                assert check(result), f"{work}: {str(result)[:300]}"

            offered = {name: partial(run, caller[job]) for name, caller in callers.items() if job in caller}
            return race(Row(work), offered, {}, arena.rounds, until_quiet if job == "cycle" else lambda: None, 1)

        def clicked_once(session: Session) -> Callable[[Any], bool]:
            count = iter(range(1, 10**6))
            return lambda _: session.evaluate("+count.textContent") == next(count)

        yield compare("Create and close", "cycle", lambda ended: ended and not list(sessions.list(status="running")))
        for rows in (10, 5000):
            url, size = arena.site.page(_page(rows)), f"{rows:,} rows"
            with sessions.create(url) as session:
                yield compare(f"Click, {size}", "click", clicked_once(session), session.id, _BUTTON)
                yield compare(f"Snapshot, {size}", "snapshot", lambda text: 'link "Open 9"' in text, session.id)
                yield compare(f"Screenshot, {size}", "screenshot", lambda bytes: bytes > _SMALLEST_PICTURE, session.id)
            # MCP's reply stops at what a model should read at once, so only the first rows are in every reply.
            yield compare(f"Scrape, {size}", "scrape", lambda markdown: "[Open 9]" in markdown, url)
        running: set[str] = set()
        for count in (3, 30):
            running |= {held.enter_context(sessions.create(tier="shared")).id for _ in range(count - len(running))}
            yield compare(f"List {count} running sessions", "list", lambda ids, due=running: set(ids) == due)


def console(arena: Arena) -> Iterator[Row]:
    """Each sample is a new visit with an empty cache, until the page shows its data."""
    stack = arena.docker
    with closing(arena.chromium.launch(executable_path=find_browser())) as browser:

        def visit(workspace_id: str, path: str, shown: str) -> Contender:
            name, _, value = member_of(stack, workspace_id, "owner").headers["Cookie"].partition("=")

            def run(timed: Stopwatch) -> None:
                with closing(browser.new_context()) as context:
                    context.add_cookies([{"name": name, "value": value, "url": stack.url}])
                    page = context.new_page()
                    with timed():
                        page.goto(f"{stack.url}/console/{path}", wait_until="commit")
                        page.evaluate(_UNTIL % shown)

            return run

        def row(work: str, visits: dict[str, Contender]) -> Row:
            return race(Row(f"Console: {work}"), visits, {}, arena.rounds, warm_up=1)

        heading = "document.querySelector('h1')?.textContent == 'Get started'"
        yield row("first load", {"Get started": visit(stack.new_workspace().id, "start", heading)})

        lists, replays = {}, {}
        for count, steps in ((10, 500), (100, 5000)):
            workspace = stack.new_workspace()
            create = stack.sdk(workspace.api_key).sessions.create
            for _ in range(count - 1):
                create(tier="shared", record=False).close()
            with create(arena.small_page) as session:
                for _ in range(steps // 100):
                    assert session.act([{"type": "wait", "text": "Counter"}] * 100, snapshot="none").ok
            newest = f"document.querySelector('tbody a')?.href.includes('{session.id}')"
            lists[f"{count} sessions"] = visit(workspace.id, "sessions", newest)
            pictured = f"""document.querySelector('.scrubber input')?.max == {steps}
                && document.querySelector('.screen img')?.naturalWidth"""
            replays[f"{steps:,} steps"] = visit(workspace.id, f"sessions/{session.id}", pictured)
        yield row("session list", lists)
        yield row("replay", replays)
