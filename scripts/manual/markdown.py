"""Markdown's forms, for the generated pages."""

import re
from collections.abc import Iterable, Sequence


def prose(text: str | None) -> str:
    """Escapes what would be read as markup outside code spans, such as `/docs/*` or `<name>`."""
    parts = re.split(r"(`[^`]*`)", text or "")
    parts[::2] = [re.sub(r"([*\[\]|])", r"\\\1", part).replace("<", "&lt;") for part in parts[::2]]
    return "".join(parts)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing at all if there are no rows."""
    lines = [f"| {' | '.join(' '.join(cell.split()) for cell in row)} |" for row in rows]
    return "\n".join([f"| {' | '.join(headings)} |", "|---" * len(headings) + "|", *lines]) if lines else ""


def choices(values: Iterable[object]) -> str:
    return "One of " + ", ".join(f"`{value}`" for value in values) + "."


def page(blocks: Iterable[str]) -> str:
    return "\n\n".join(block for block in blocks if block) + "\n"
