"""What an action is aimed at, as callers write it."""

import re
from typing import Any

Where = str | tuple[float, float]
"""A ref such as "e3", a CSS selector, or a point in the viewport."""


def target(where: Where | None) -> dict[str, Any]:
    if where is None:
        return {}
    if not isinstance(where, str):
        return {"x": where[0], "y": where[1]}
    ref = re.fullmatch(r"(?:@|\[?ref=)?(e\d+)\]?", where.strip(), re.IGNORECASE)
    return {"ref": ref[1].lower()} if ref else {"selector": where}
