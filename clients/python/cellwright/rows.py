"""Extracted rows as text: for a spreadsheet, and for a model."""

from __future__ import annotations

import csv
import io
import json
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

_NUMBER = re.compile(r"[-+]?[$€£]?\d[\d,. ]*%?")


def columns_of(rows: Sequence[Mapping[str, str]]) -> list[str]:
    """The last row has the most, since a column may first appear part of the way down."""
    return list(dict.fromkeys(name for row in reversed(rows) for name in row))


def as_csv(rows: Sequence[Mapping[str, str]]) -> str:
    """A cell that a spreadsheet would run as a formula gets an apostrophe in front. No other is changed."""
    columns, text = columns_of(rows), io.StringIO()
    lines = [columns, *([row.get(name, "") for name in columns] for row in rows)] if rows else []
    csv.writer(text).writerows(map(_inert, line) for line in lines)
    return text.getvalue()


def _inert(cell: str) -> str:
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@")) and len(cell) > 1 and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell


def render_rows(value: Any) -> str:
    """Whole, with the columns' names once. Each line is JSON, so that a page's text cannot pass for a line of ours."""
    rows, columns = value["rows"], columns_of(value["rows"])
    lines = [columns, *([row.get(name, "") for name in columns] for row in rows)] if rows else []
    more = f"Not complete: {value.get('reason')} To go on, extract with cursor={value.get('cursor')}."
    table = (json.dumps(line, ensure_ascii=False, separators=(",", ":")) for line in lines)
    return "\n".join([f"{len(rows)} rows. {'Complete.' if value['complete'] else more}", *table])


def is_rows(value: Any) -> bool:
    """Whether an action's value has the form that `extract` gives its rows."""
    rows = value.get("rows") if isinstance(value, dict) and "complete" in value else None
    return isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
