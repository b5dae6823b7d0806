"""What an action is aimed at, as callers write it."""

from cellwright_wire.refs import ref_number

Where = str | tuple[float, float]
"""A ref such as "e3", a CSS selector, or a point in the viewport."""


def target(where: Where | None) -> dict[str, object]:
    if where is None:
        return {}
    if not isinstance(where, str):
        return {"x": where[0], "y": where[1]}
    number = ref_number(where)
    return {"selector": where} if number is None else {"ref": f"e{number}"}
