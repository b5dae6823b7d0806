"""Arguments that hold more than one value."""

from __future__ import annotations

import json
import math

from cellwright.cli.failure import CommandError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any


def parse_json(text: str | bytes, what: str) -> Any:
    try:
        return json.loads(text, parse_constant=_finite, parse_float=_finite)
    except (ValueError, RecursionError) as error:
        raise CommandError(f"{what} is not JSON: {error}") from None


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"it cannot hold the number {text[:20]}")
    return number


def json_object(text: str, what: str) -> dict[str, Any]:
    parsed = parse_json(text, what)
    if not isinstance(parsed, dict):
        raise CommandError(f'{what} takes a JSON object, such as {{"name": "value"}}.')
    return parsed


def named_values(pairs: Iterable[str]) -> dict[str, str]:
    """From NAME=VALUE. A message never quotes a value, which may be a secret."""
    values: dict[str, str] = {}
    for number, pair in enumerate(pairs, 1):
        name, equals, value = pair.partition("=")
        if not equals:
            raise CommandError(f"Parameter {number} is not NAME=VALUE. Put quotes around a value that has spaces.")
        if (name := name.strip()) in values:
            raise CommandError(f"The parameter {name} is given twice.")
        values[name] = value
    return values
