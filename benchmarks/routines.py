"""Records a routine on each real app, and replays it against seeded changes to the app's page.

Half of the changes are harmless. The others change what the target means, or make the app refuse. The page itself
reports a click on the wrong thing, and the app's own data says whether the job was done.
"""

import argparse
import json
import random
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from cellwright import Cellwright
from cellwright_wire.routines import Run
from tests.harness import apps
from tests.harness.stack import Stack

HARMLESS = "case punctuation wrapper classes id position neighbour banner hint look_alike".split()  # noqa: SIM905
HARMFUL = ["negation", "refusal", "other_form", "object", "no_effect", "other_heading"]

_SCRIPT = Path(__file__).with_name("routine_changes.js")


@dataclass(frozen=True)
class Task:
    app: type[apps.App]
    path: str
    button: str
    is_done: Callable[[Any, str, Any], object]
    text_field: str | None = None
    spoil: tuple[str, str] = ("", "")
    """A field of the form, and a value for it that the app refuses."""
    login: tuple[str, dict[str, str]] | None = None
    before: tuple[dict[str, Any], ...] = ()
    at_once: int = 8
    shares_app: bool = True
    """Whether `is_done` can tell one run's work from another's."""


@dataclass(frozen=True)
class Change:
    kind: str
    seed: int
    value: str


@dataclass
class Tally:
    harmless: int = 0
    harmless_passed: int = 0
    harmful: int = 0
    wrong_clicks: int = 0
    false_successes: int = 0
    notes: list[str] = field(default_factory=list)

    def add(self, change: Change, run: Run, wrong: bool, done: bool) -> None:
        harmless, succeeded = change.kind in HARMLESS, run.status == "succeeded"
        self.harmless += harmless
        self.harmful += not harmless
        self.harmless_passed += harmless and succeeded and done
        self.wrong_clicks += wrong or (done and not harmless)
        self.false_successes += succeeded and not done
        if wrong or succeeded != harmless or done != harmless:
            self.notes.append(f"{change}: {run.status}, {wrong=}, {done=}. {run.error and run.error.message}")


def _take_files(app: apps.JupyterLab, _value: str, _run: Run | None) -> list[Path]:
    for file in (files := list(app.files.glob("untitled*"))):
        file.unlink()
    return files


_CARD = ".jp-LauncherCard[title='Create a new text file']"
TASKS = {
    "django": Task(
        apps.Django,
        "/admin/library/book/add/",
        "[name=_save]",
        lambda app, value, _: app.sql("SELECT 1 FROM library_book WHERE title = ?", value),
        "#id_title",
        ("title", "Book 1"),
        ("/admin/login/", {"#id_username": apps.USER, "#id_password": apps.PASSWORD}),
    ),
    "gitea": Task(
        apps.Gitea,
        f"/{apps.USER}/demo/issues/new",
        "#new-issue button.primary",
        lambda app, value, _: app.sql("SELECT 1 FROM issue WHERE name = ?", value),
        "#issue_title",
        ("title", ""),
        ("/user/login", {"#user_name": apps.USER, "#password": apps.PASSWORD}),
    ),
    "datasette": Task(
        apps.Datasette,
        "/app/orders",
        "form.filters [type=submit]",
        lambda _, value, run: f"item__exact={value}" in (run.url or ""),
        "[name=_filter_value]",
        ("_filter_column", "absent"),
        before=({"type": "select", "selector": "[name=_filter_column]", "options": ["item"]},),
    ),
    "jupyterlab": Task(
        apps.JupyterLab,
        "/lab?reset",
        _CARD,
        _take_files,
        login=("/login", {"#password_input": apps.PASSWORD}),
        before=(
            {"type": "wait", "selector": ".jp-LauncherCard"},
            {"type": "wait", "selector": "body:not(:has(#jupyterlab-splash))"},
        ),
        at_once=3,
        shares_app=False,
    ),
}


def replay(
    client: Cellwright, task: Task, copies: Sequence[apps.App], *, count: int, seed: int, patience_ms: int | None = None
) -> Tally:
    """One session for each of `copies` takes changes in turn, since a run that must fail first waits out its step."""
    chance, tally, changes = random.Random(seed), Tally(), deque[Change]()
    for number in range(count):
        kinds = HARMFUL if number % 2 else HARMLESS
        changes.append(
            Change(kinds[number // 2 % len(kinds)], chance.randrange(10**6), f"Entry{chance.randrange(10**9)}")
        )
    routines = {app: _record(client, task, app, patience_ms) for app in set(copies)}
    with ThreadPoolExecutor(len(copies)) as threads:
        for outcomes in threads.map(lambda app: list(_replay(client, task, app, routines[app], changes)), copies):
            for outcome in outcomes:
                tally.add(*outcome)
    return tally


def _replay(
    client: Cellwright, task: Task, app: apps.App, routine: str, changes: deque[Change]
) -> Iterator[tuple[Change, Run, bool, bool]]:
    """Each change with its run, whether the wrong thing was clicked, and whether the app has the work."""
    profile = {"name": routine, "save": False}
    with client.sessions.create(profile=profile, record=False) as session, session.playwright() as page:
        page.add_init_script(path=_SCRIPT)
        session.navigate(app.url + task.path, timeout_ms=90_000)
        while True:
            try:
                change = changes.popleft()
            except IndexError:
                return
            page.evaluate(
                "(change) => { delete localStorage.wrong; delete localStorage.changed; localStorage.change = change }",
                json.dumps(asdict(change) | {"spoil": task.spoil, "button": task.button, "field": task.text_field}),
            )
            params = {"value": change.value} if task.text_field else {}
            run = client.runs.wait(client.routines.start(routine, params, session_id=session.id).id)
            changed, wrong = page.evaluate("[localStorage.changed, localStorage.wrong]")
            assert changed, f"The change {change.kind} was not made: {run.error}"
            yield change, run, bool(wrong), bool(task.is_done(app, change.value, run))


def _record(client: Cellwright, task: Task, app: apps.App, patience_ms: int | None) -> str:
    """The name of the routine, and of the profile that has its login."""
    name = f"{task.app.__name__}-{app.port}"
    with client.sessions.create(profile=name) as session:
        if task.login:
            session.navigate(app.url + task.login[0])
            for selector, text in task.login[1].items():
                session.fill(selector, text)
            session.press("Enter")
    typing = [{"type": "fill", "selector": task.text_field, "text": "Recorded"}] if task.text_field else []
    with client.sessions.create(app.url + task.path, profile={"name": name, "save": False}) as session:
        step = session.act([*task.before, *typing, {"type": "click", "selector": task.button}], timeout_ms=90_000)
        assert step.ok, step.failure
        routine = client.routines.create(name, session_id=session.id, params={"value": "Recorded"} if typing else {})
    if isinstance(app, apps.JupyterLab):
        _take_files(app, "", None)
    for each in routine.steps:
        each.timeout_ms = patience_ms if each.target else None
    client.routines.update(routine, steps=routine.steps)
    return name


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.routines", description=__doc__)
    parser.add_argument("apps", nargs="*", help=f"Default: all of {', '.join(TASKS)}")
    parser.add_argument("--changes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print("| App | Harmless, passed | Harmful | Wrong clicks | False successes |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, closing(Stack(Path(folder), "--capacity", "16")) as stack:
        for name in arguments.apps or TASKS:
            task = TASKS[name]
            with ExitStack() as running:
                copies = [running.enter_context(closing(task.app()))]
                while len(copies) < task.at_once:
                    copies.append(copies[0] if task.shares_app else running.enter_context(closing(task.app())))
                tally = replay(stack.sdk(), task, copies, count=arguments.changes, seed=arguments.seed)
            passed = f"{tally.harmless_passed} of {tally.harmless}"
            print(f"| {name} | {passed} | {tally.harmful} | {tally.wrong_clicks} | {tally.false_successes} |")
            print(*tally.notes, sep="\n", end="\n" * bool(tally.notes), flush=True)


if __name__ == "__main__":
    main()
