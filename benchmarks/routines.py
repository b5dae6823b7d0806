"""Records a routine on each real app, and replays it against seeded changes to the app's page.

Half of the changes are harmless. The others change what the target means, or make the app refuse. The page itself
reports a click on the wrong thing, and the app's own data says whether the job was done.
"""

import argparse
import json
import random
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cellwright import Cellwright
from cellwright_wire.routines import Run
from tests.harness import apps
from tests.harness.stack import Stack

HARMLESS = "case punctuation wrapper classes id position neighbour banner hint look_alike".split()  # noqa: SIM905
HARMFUL = ["negation", "refusal", "other_form", "object", "no_effect", "other_heading"]

_SCRIPT = Path(__file__).with_name("routine_changes.js")
_PATIENCE_MS = 3000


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


@dataclass
class Tally:
    harmless: int = 0
    harmless_passed: int = 0
    harmful: int = 0
    wrong_clicks: int = 0
    false_successes: int = 0
    notes: list[str] = field(default_factory=list)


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
    ),
}


def replay(client: Cellwright, task: Task, app: apps.App, *, count: int, seed: int) -> Tally:
    """On a thread of its own, since Playwright wants one on which no other event loop runs."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(_replay, client, task, app, count, random.Random(seed)).result()


def _replay(client: Cellwright, task: Task, app: apps.App, count: int, chance: random.Random) -> Tally:
    tally, routine = Tally(), _record(client, task, app)
    with client.sessions.create(profile={"name": routine, "save": False}) as session, session.playwright() as page:
        page.add_init_script(path=_SCRIPT)
        session.navigate(app.url + task.path)
        for number in range(count):
            harmless = number % 2 == 0
            kinds = HARMLESS if harmless else HARMFUL
            kind, value = kinds[number // 2 % len(kinds)], f"Entry{chance.randrange(10**9)}"
            change = {"kind": kind, "seed": chance.randrange(10**6), "spoil": task.spoil}
            change |= {"button": task.button, "field": task.text_field}
            page.evaluate(
                "(change) => { delete localStorage.wrong; delete localStorage.changed; localStorage.change = change }",
                json.dumps(change),
            )
            params = {"value": value} if task.text_field else {}
            run = client.runs.wait(client.routines.start(routine, params, session_id=session.id).id)
            changed, wrong = page.evaluate("[localStorage.changed, localStorage.wrong]")
            assert changed, f"The change {kind} was not made: {run.error}"
            done, succeeded = bool(task.is_done(app, value, run)), run.status == "succeeded"
            tally.harmless += harmless
            tally.harmful += not harmless
            tally.harmless_passed += harmless and succeeded and done
            tally.wrong_clicks += bool(wrong or (done and not harmless))
            tally.false_successes += succeeded and not done
            if wrong or succeeded != harmless or done != harmless:
                tally.notes.append(f"{kind}: {run.status}, {wrong=}, {done=}. {run.error and run.error.message}")
    return tally


def _record(client: Cellwright, task: Task, app: apps.App) -> str:
    """The name of the routine, and of the profile that has its login."""
    name = task.app.__name__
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
        each.timeout_ms = _PATIENCE_MS if each.target else None
    client.routines.update(routine, steps=routine.steps)
    return name


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.routines", description=__doc__)
    parser.add_argument("apps", nargs="*", help=f"Default: all of {', '.join(TASKS)}")
    parser.add_argument("--changes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print("| App | Harmless, passed | Harmful | Wrong clicks | False successes |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, closing(Stack(Path(folder))) as stack, stack.sdk() as client:
        for name in arguments.apps or TASKS:
            with closing(TASKS[name].app()) as app:
                tally = replay(client, TASKS[name], app, count=arguments.changes, seed=arguments.seed)
            passed = f"{tally.harmless_passed} of {tally.harmless}"
            print(f"| {name} | {passed} | {tally.harmful} | {tally.wrong_clicks} | {tally.false_successes} |")
            print(*tally.notes, sep="\n", end="\n" * bool(tally.notes), flush=True)


if __name__ == "__main__":
    main()
