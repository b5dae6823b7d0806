"""Whole tasks in real apps, beside agent-browser and Playwright MCP. Each result is checked in the app's own data."""

import base64
import itertools
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass

from benchmarks.arena import Arena
from benchmarks.peers import stdio_mcp
from benchmarks.task_drivers import (
    Driver,
    Move,
    OverCli,
    OverMcp,
    OverRest,
    StuckError,
    WithAgentBrowser,
    WithPlaywrightMcp,
)
from benchmarks.timing import Contender, Row, Stopwatch, race, until_quiet
from cellwright import Session
from tests.harness.apps import PASSWORD, USER, Datasette, Django, Gitea
from tests.harness.stack import COMMAND

_FIELD = "textbox|searchbox|spinbutton"
_ENTER = Move("press", text="Enter")
_FAILURES = (StuckError, AssertionError, subprocess.CalledProcessError)
_CODE = "def total(rows):\n    if rows:\n        return sum(rows)\n    return 0\n"


@dataclass(frozen=True)
class Task:
    url: str
    turns: dict[str, list[Move]]
    """An agent must look at the page between two of these. Each is named by a text of the page that it leads to."""
    is_done: Callable[[], object]
    answer: str = ""
    """For a task that only reads: the value in the app's data, which the last page must show."""

    def run(self, driver: Driver) -> None:
        driver.open(self.url)
        *_, last = self.turns
        for leads_to, moves in self.turns.items():
            driver.turn(moves, leads_to, is_last=leads_to == last)
        driver.confirm(self.answer or last)


def _fill(name: str, text: str) -> Move:
    return Move("fill", _FIELD, name, text)


def _click(role: str, name: str) -> Move:
    return Move("click", role, name)


def _tasks(django: Django, gitea: Gitea, datasette: Datasette) -> dict[str, Callable[[int], Task]]:
    """Each gives a task that has not been done yet, for any number."""
    repository = "/repos/tester/demo"

    def edit_user(number: int) -> Task:
        user = f"user{200 + number % 100}"
        turns = {
            "300 total": [_fill("Search", user), _ENTER],
            "Personal info": [_click("link", user)],
            "was changed successfully": [_fill("First name", f"Name {number}"), _ENTER],
        }
        named = "SELECT 1 FROM auth_user WHERE username = ? AND first_name = ?"
        url = f"{django.url}/admin/auth/user/"
        return Task(url, turns, lambda: django.sql(named, user, f"Name {number}"))

    def add_book(number: int) -> Task:
        title = f"New book {number}"
        turns = {
            "Select book to change": [_click("link", "Books")],
            "Notes:": [_click("link", "Add book")],
            "was added successfully": [
                _fill("Title", title),
                _fill("Price", "12.25"),
                _click("button", "Save and add another"),
            ],
        }
        priced = "SELECT 1 FROM library_book WHERE title = ? AND price = 12.25"
        return Task(f"{django.url}/admin/", turns, lambda: django.sql(priced, title))

    def open_issue(number: int) -> Task:
        title = f"Login fails {number}"
        turns = {
            "Create Issue": [_click("link", "New Issue")],
            "commented": [
                _fill("Title", title),
                _fill("Leave a comment", "Since today."),
                _click("button", "Create Issue"),
            ],
        }
        filed = "SELECT 1 FROM issue WHERE name = ? AND content = 'Since today.'"
        return Task(f"{gitea.url}/tester/demo/issues?q=none", turns, lambda: gitea.sql(filed, title))

    def commit_file(number: int) -> Task:
        def is_exact() -> bool:
            return (
                base64.b64decode(gitea.api("GET", f"{repository}/contents/f{number}.py")["content"]) == _CODE.encode()
            )

        moves = [_fill("Name your file…", f"f{number}.py"), _fill("Editor content", _CODE)]
        turns = {"Blame": [*moves, _click("button", "Commit Changes")]}
        return Task(f"{gitea.url}/tester/demo/_new/main/", turns, is_exact)

    def read_order(number: int) -> Task:
        [(order, total)] = datasette.sql("SELECT id, total FROM orders WHERE id = ?", 5 + number % 4)
        turns = {"Item 1": [_click("link", "orders")], f"orders: {order}": [_click("link", str(order))]}
        return Task(f"{datasette.url}/app", turns, lambda: True, str(total))

    return {
        "Django: find one of 300 users, and edit it": edit_user,
        "Django: add a book": add_book,
        "Gitea: open an issue": open_issue,
        "Gitea: commit a file from its editor": commit_file,
        "Datasette: look up an order": read_order,
    }


def _sign_in(driver: Driver, django: Django, gitea: Gitea) -> None:
    for url, user, shown in (
        (f"{django.url}/admin/", "Username", "Site administration"),
        (f"{gitea.url}/user/login", "Username or Email Address", "Repositories"),
    ):
        Task(url, {shown: [_fill(user, USER), _fill("Password", PASSWORD), _ENTER]}, lambda: True).run(driver)


def _apps_time_ms(session: Session, after: int) -> float:
    """The time for which the page waited for the app's documents, which no driver can shorten."""
    requests = session.network(cursor=str(after), limit=1000).data
    return float(sum(request.duration_ms or 0 for request in requests if request.type == "document"))


def tasks(arena: Arena) -> Iterator[Row]:
    with ExitStack() as held:
        django, gitea, datasette = (held.enter_context(closing(app())) for app in (Django, Gitea, Datasette))
        by_rest, by_mcp, by_cli = (held.enter_context(arena.docker.sdk().sessions.create()) for _ in range(3))
        ours: dict[str, Driver] = {
            "REST": OverRest(arena.rest(), by_rest.id),
            "MCP": OverMcp(held.enter_context(stdio_mcp([*COMMAND, "mcp"], arena.docker.env)), by_mcp.id),
            "CLI": OverCli(arena.docker.env, by_cli.id),
        }
        peers: dict[str, Driver] = {
            "agent-browser": WithAgentBrowser(arena.agent_browser, terse=False),
            "Playwright MCP": WithPlaywrightMcp(arena.playwright_mcp),
        }
        for driver in (ours | peers).values():
            _sign_in(driver, django, gitea)
        peers["agent-browser, controls only"] = WithAgentBrowser(arena.agent_browser, terse=True)

        numbers, rows = itertools.count(), list[tuple[Row, Row]]()
        for work, make in _tasks(django, gitea, datasette).items():
            attempts = _Attempts(lambda make=make: make(next(numbers)), by_rest)  # type: ignore[misc]
            contenders = [{name: attempts.by(name, driver) for name, driver in side.items()} for side in (ours, peers)]
            race(Row(work), contenders[0], contenders[1], max(1, arena.rounds // 6), until_quiet, warm_up=1)
            rows.append((attempts.row(work, "ms", ours), attempts.row("Its characters", "characters", ours)))
            yield from (*rows[-1], attempts.row("Its calls", "calls", ours))
            yield Row(
                "Its successes", "%", ours={name: [100 * statistics.mean(all_)] for name, all_ in attempts.won.items()}
            )
            yield Row("The app's own time", ours={"waiting for documents": attempts.floor_ms})
        for column, (unit, target) in enumerate((("ms", "0.5× or less"), ("characters", "0.33× or less"))):
            yield _overall([pair[column] for pair in rows], unit, target)


class _Attempts:
    """Only an attempt that succeeded has its figures kept."""

    def __init__(self, make: Callable[[], Task], by_rest: Session) -> None:
        self.won: defaultdict[str, list[bool]] = defaultdict(list)
        self.floor_ms: list[float] = []
        self._make = make
        self._by_rest = by_rest
        self._figures: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))

    def by(self, name: str, driver: Driver) -> Contender:
        def run(timed: Stopwatch) -> None:
            if self.won.get(name) == [False]:  # It failed its first counted try, and each failure takes a timeout.
                return
            task, is_warm_up = self._make(), name not in self.won
            outcomes, driver.calls, driver.characters = self.won[name], 0, 0
            last_request = self._last_request()
            try:
                with timed():
                    task.run(driver)
                succeeded = bool(task.is_done())
            except _FAILURES:
                succeeded = False
            outcomes += [succeeded] * (not is_warm_up)
            if succeeded and not is_warm_up:
                for unit, figure in {"ms": timed.ms, "characters": driver.characters, "calls": driver.calls}.items():
                    self._figures[unit][name].append(figure)
                if isinstance(driver, OverRest):
                    self.floor_ms.append(_apps_time_ms(self._by_rest, last_request))

        return run

    def row(self, work: str, unit: str, ours: dict[str, Driver]) -> Row:
        figures = self._figures[unit]
        row = Row(work, unit, ours={name: figures[name] for name in ours if name in figures})
        row.peers = {name: samples for name, samples in sorted(figures.items()) if name not in ours}
        return row

    def _last_request(self) -> int:
        last, cursor = 0, None
        while (page := self._by_rest.network(cursor=cursor, limit=1000)).data:
            last, cursor = page.data[-1].id, str(page.data[-1].id)
        return last


def _overall(rows: list[Row], unit: str, target: str) -> Row:
    """The geometric mean of the medians, over the tasks that every contender got right."""
    everyone = {name for row in rows for name in row.ours | row.peers}
    shared = [row for row in rows if everyone == {*row.ours, *row.peers}]

    def mean(side: Callable[[Row], dict[str, list[float]]]) -> dict[str, list[float]]:
        medians = {name: [statistics.median(side(row)[name]) for row in shared] for name in side(shared[0])}
        return {name: [statistics.geometric_mean(all_)] for name, all_ in medians.items()}

    work = f"Geometric mean of the {len(shared)} tasks that all got right"
    return Row(work, unit, target, ours=mean(lambda row: row.ours), peers=mean(lambda row: row.peers))
