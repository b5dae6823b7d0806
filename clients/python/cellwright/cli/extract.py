"""`cellwright extract` and `cellwright network`."""

from __future__ import annotations

import json as jsonlib
import sys
from pathlib import Path

from cellwright.cli.actions import send_batch
from cellwright.cli.arguments import named_values
from cellwright.cli.current import current_session
from cellwright.cli.request import request
from cellwright.cli.terminal import printable
from cellwright.paths import api_path
from cellwright.rows import as_csv
from cellwright.targets import target
from cellwright_wire.errors import CellwrightError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_TIMEOUT_MS = 110_000
_MAX_ROWS_A_CALL = 100_000


def extract(
    *,
    where: str | None,
    rows: bool,
    field: list[str] | None,
    next: str | None,
    max_rows: int,
    cursor: str | None,
    format: str | None,
    out: str | None,
    session: str | None,
    json: bool,
) -> int:
    """Exits 1 if the list was not read to its end, for any reason but `max_rows`."""
    path = api_path("sessions", session_id := current_session(session), "actions")
    form = format or {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl"}.get(Path(out or "").suffix.lower())
    if not (rows or field or next or cursor or form):
        value = _run(path, target(where))
        _write(jsonlib.dumps(value, ensure_ascii=False) + "\n" if json else value["text"] + "\n", out)
        return 0
    fields = named_values(field or ()) or None
    action = target(where) | {"rows": True, "fields": fields, "next": target(next) or None, "cursor": cursor}
    found: list[dict[str, str]] = []
    while True:
        value = _run(path, action | {"max_rows": min(max_rows - len(found), _MAX_ROWS_A_CALL)})
        found += value["rows"]
        if value["complete"] or not value["rows"] or len(found) >= max_rows:
            break
        if request("GET", api_path("sessions", session_id, "control"), expect="handoff")[1].handoff:
            break  # The person may leave the list at another place.
        action = {"cursor": value["cursor"]}
    if json:
        _write(jsonlib.dumps(value | {"rows": found}, ensure_ascii=False) + "\n", out)
    elif form == "csv":
        # Without the byte order mark, Excel reads the file in its own encoding.
        _write("\ufeff" * bool(out) + as_csv(found), out)
    else:
        _write("".join(jsonlib.dumps(row, ensure_ascii=False) + "\n" for row in found), out)
    if not value["complete"]:
        note = f"cellwright: stopped after {len(found):,} rows. {value['reason']} Go on with --cursor {value['cursor']}"
        print(printable(note), file=sys.stderr)
    return int(not value["complete"] and len(found) < max_rows)


def network(*, id: int | None, session: str | None, json: bool) -> None:
    path = api_path("sessions", current_session(session), "network")
    if id is None:
        text, log = request("GET", path, query={"limit": 1000}, expect="data")
        lines = (f"{r.id} {r.method} {r.error or r.status or 'pending'} {r.type} {r.url}" for r in log.data)
        print(text if json else printable("\n".join(lines)))
        return
    text, body = request("GET", f"{path}/{id}/body", query={"max_chars": 8 * 2**20}, expect="body")
    print(text if json else printable(body.body))


def _run(path: str, fields: dict[str, Any]) -> Any:
    action = {"type": "extract"} | {name: value for name, value in fields.items() if value is not None}
    batch = {"actions": [action], "snapshot": "none", "timeout_ms": _TIMEOUT_MS}
    [result] = send_batch(path, batch)[1].results
    if result.error:
        raise CellwrightError(result.error.code, result.error.message, 200)
    return result.value


def _write(text: str, out: str | None) -> None:
    if out:
        Path(out).write_text(text, encoding="utf-8", errors="replace", newline="")
    else:
        sys.stdout.write(printable(text.replace("\r\n", "\n")))
