"""From the values that were typed or chosen to the parameters that stand for them."""

import re
from collections.abc import Collection, Mapping
from functools import partial
from urllib.parse import quote, quote_plus

from cellwright_core.domains.routines.templates import PLACEHOLDER, params_of, rewrite_step
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.steps import RoutineStep, every_step

FIELD_ROLES = ("textbox", "searchbox", "combobox", "spinbutton")

_SECRET_NAME = re.compile(r"pass(word|wd|code|phrase)|secret|token|api_?key|(\b|_)(pass|pwd|t?otp|pin|cv[cv])(\b|_)")
_ON_PAGE = ("name", "row", "heading", "form", "cells", "title", "groups", "label")
# A shorter value, such as a quantity, turns up in other text by chance.
_MIN_PART_CHARS = 3


def looks_secret(name: str) -> bool:
    return _SECRET_NAME.search(name.lower()) is not None


def with_params(steps: list[RoutineStep], typed: Mapping[str, str], *, eager: bool = True) -> list[RoutineStep]:
    """Puts each parameter where its value stands, whole or as whole words.

    With `eager`, a value that stands nowhere in that way is also taken from inside a name, an address or a selector.
    """
    owners: dict[str, str] = {}
    for name, value in typed.items():
        if value.strip() and owners.setdefault(value.strip(), name) != name:
            raise INVALID_REQUEST(f"params: {owners[value.strip()]} and {name} have the same value. Keep one of them.")
    steps = _replace(steps, owners, ())
    used = {name for step in every_step(steps) for name in params_of([step.model_copy(update={"steps": []})])}
    # A password is never seen in its own field, and must not be looked for in a host's name instead.
    unseen = {value: name for value, name in owners.items() if name not in used and not looks_secret(name)}
    return _replace(steps, unseen, unseen.values()) if eager else steps


def _replace(steps: list[RoutineStep], owners: Mapping[str, str], anywhere: Collection[str]) -> list[RoutineStep]:
    if not owners:
        return steps
    spellings = {
        spelling: name for value, name in owners.items() for spelling in (value, quote(value, ""), quote_plus(value))
    }
    folded = {spelling.lower(): name for spelling, name in spellings.items()}
    choices = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    edge = r"[^\W_]" if anywhere else r"\w"
    pattern = re.compile(rf"{PLACEHOLDER.pattern}|(?<!{edge})(?P<value>{choices})(?!{edge})", re.IGNORECASE)

    def rewrite(step: RoutineStep, field: str, text: str) -> str:
        on_page = field in _ON_PAGE
        label = step.target.name if step.target and step.target.role in FIELD_ROLES else ""
        cells = step.target.evidence.cells if step.target and step.target.evidence else []
        if field in ("key", "modifiers", "tab"):
            return text

        def replace(match: re.Match[str]) -> str:
            value = match["value"] or ""
            name = spellings.get(value) or (on_page and folded.get(value.lower()))
            whole = value == text.strip() and (not on_page or len(value) > 1 or cells[:1] == [value])
            in_label = on_page and value.lower() in label.lower()
            wanted = name in anywhere and field not in ("expression", "cells", "row") and not _in_number(match)
            if not name or in_label or not (whole or wanted or _stands_alone(field, match)):
                return match[0]
            # A browser may spell the value otherwise than we would.
            return "*" if field == "url" and step.kind == "wait" else f"{{{{{name}}}}}"

        return pattern.sub(replace, text)

    def whole_step(step: RoutineStep) -> RoutineStep:
        inner = [*map(whole_step, step.steps)]
        return rewrite_step(step, partial(rewrite, step)).model_copy(update={"steps": inner})

    return [*map(whole_step, steps)]


def _in_number(match: re.Match[str]) -> bool:
    """As 1 is in 127.0.0.1, and 15 in 15.50."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    return match[0].isdigit() and bool(re.search(r"\d[.:]$", before) or re.match(r"\.\d", after))


def _stands_alone(field: str, match: re.Match[str]) -> bool:
    """Whether a value inside a longer text is that value, rather than a part of a host's name or of some code."""
    before, after = match.string[: match.start()], match.string[match.end() :]
    if field in ("selector", "expression"):
        return before[-1:] in ("'", '"', "`") and after[:1] == before[-1:]
    long_enough = len(match[0]) >= _MIN_PART_CHARS
    if field in ("url", "address"):
        is_part = before.endswith("=") or (before.endswith("/") and not before.endswith("//"))
        return long_enough and (is_part or "://" in match[0]) and after[:1] in ("", "/", "?", "&", "#", "*")
    return long_enough
