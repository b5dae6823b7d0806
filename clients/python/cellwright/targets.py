"""What an action is aimed at, as callers write it."""

import json
import re

from cellwright_wire.refs import ref_number

Where = str | tuple[float, float] | dict[str, object]
"""A ref such as e3, a role and name such as 'button "Save"', a CSS selector, a point, or a `NamedTarget`'s fields."""

_STRING = r'"(?:[^"\\\x00-\x1f]|\\["\\/nt]|\\u[0-9a-fA-F]{4})*"'


def target(where: Where | None) -> dict[str, object]:
    if where is None:
        return {}
    if isinstance(where, dict):
        return {"target": where}
    if not isinstance(where, str):
        return {"x": where[0], "y": where[1]}
    if '"' in where and (named := re.fullmatch(rf"([a-z]+) ({_STRING})(?: in ({_STRING}))?", where.strip())):
        context = {"context": json.loads(named[3])} if named[3] else {}
        return {"target": {"role": named[1], "name": json.loads(named[2]), **context}}
    number = ref_number(where)
    return {"selector": where} if number is None else {"ref": f"e{number}"}
