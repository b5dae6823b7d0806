"""The commands that an agent runs for each step. One whose action fails prints the page as it is now, and exits 1."""

from __future__ import annotations

import json as jsonlib
import sys

from cellwright.cli.arguments import parse_json
from cellwright.cli.current import current_session
from cellwright.cli.request import request
from cellwright.cli.terminal import printable
from cellwright.paths import api_path
from cellwright.targets import target
from cellwright.text import render_page, render_step
from cellwright_wire.errors import CellwrightError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from cellwright_wire.results import Step


def run_action(*, session: str | None, json: bool, where: str | None = None, enter: bool = False, **fields: Any) -> int:
    action = {name: value for name, value in (fields | target(where)).items() if value is not None}
    return _run(session, json, [action, *[{"type": "press", "key": "Enter"}] * enter])


def drag(*, where: str, to: str, session: str | None, json: bool) -> int:
    return _run(session, json, [{"type": "drag", "from": target(where), "to": target(to)}])


def act(*, actions: str, session: str | None, json: bool) -> int:
    parsed = parse_json(sys.stdin.buffer.read() if actions == "-" else actions, "The list of actions")
    return _run(session, json, parsed if isinstance(parsed, list) else [parsed])


def evaluate(*, expression: str, session: str | None, json: bool) -> None:
    [result] = _step(session, [{"type": "evaluate", "expression": expression}], "none")[1].results
    if result.error:
        raise CellwrightError(result.error.code, result.error.message, 200)
    print(printable(jsonlib.dumps(result.value, ensure_ascii=False)))


def snapshot(*, session: str | None, json: bool, full: bool, **query: Any) -> None:
    query["mode"] = "full" if full else None
    text, page = request("GET", _path(session, "snapshot"), query=query, expect="snapshot")
    print(text if json else printable(f"{render_page(page)}\n{page.snapshot}"))


def content(*, session: str | None, json: bool, **query: Any) -> None:
    text, page = request("GET", _path(session, "content"), query=query, expect="content")
    more = f"\n(More: pass --cursor {page.next_cursor})" if page.next_cursor else ""
    print(text if json else printable(page.content + more))
    if page.woke and not json:
        print(printable(render_page(page)), file=sys.stderr)


def close(*, session_id: str | None, session: str | None, json: bool) -> None:
    text, closed = request("DELETE", _path(session_id or session), expect="status")
    print(text if json else printable(f"Session {closed.id} is {closed.status}."))


def sleep(*, session_id: str | None, session: str | None, json: bool) -> None:
    text, slept = request("POST", _path(session_id or session, "sleep"), expect="status")
    print(text if json else printable(f"Session {slept.id} is {slept.status}."))


def _run(session: str | None, json: bool, actions: list[Any]) -> int:
    text, step = _step(session, actions, "view" if json else "diff")
    print(text if json else printable(render_step(step, len(actions))))
    return 0 if step.ok else 1


def _step(session: str | None, actions: list[Any], snapshot: str) -> tuple[str, Step]:
    return send_batch(_path(session, "actions"), {"actions": actions, "snapshot": snapshot})


def send_batch(path: str, batch: dict[str, Any]) -> tuple[str, Step]:
    """It waits while a person has control."""
    text, step = request("POST", path, batch, expect="results")
    if any(result.error and result.error.code == "human_in_control" for result in step.results):
        from cellwright.cli.handoffs import finish_batch

        return finish_batch(path, batch, text)
    return text, step


def _path(session: str | None, *below: str) -> str:
    return api_path("sessions", current_session(session), *below)
