"""`{{params}}` in steps. Wherever a value lands, in a URL, a selector or a script, it stays text."""

import json
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter

from cellwright_protocol.matching import Search
from cellwright_wire.actions import Action
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.steps import PARAM_NAME, Description, RoutineStep, every_step

_BRACES = "{{'{{'}}"
PLACEHOLDER = re.compile(rf"\{{\{{\s*({PARAM_NAME}(?:\.[^{{}}]{{1,200}}?)?)\s*\}}\}}|{re.escape(_BRACES)}")
_SCRIPT_PART = re.compile(r"\\.|\$\{|//|/\*|\*/|.", re.DOTALL)
_CLOSERS = {"'": "'", '"': '"', "`": "`", "//": "\n", "/*": "*/", "{": "}"}
_NOT_TEXT = ("type", "ref", "button", "credential", "field", "items", "as", "on_error")
_WORDED_EVIDENCE = {"address", "groups", "title", "label", "cells"}
_ACTION: TypeAdapter[Action] = TypeAdapter(Action)

Rewrite = Callable[[str, str], str]
"""Takes a field's name and its text."""


def literal(text: str) -> str:
    """The template that gives this text."""
    return PLACEHOLDER.sub(lambda match: _BRACES + match[0][2:], text)


def rewrite_step(step: RoutineStep, rewrite: Rewrite) -> RoutineStep:
    """Passes over every text of the step in which a parameter may stand, but not over the steps inside it."""

    def walk(field: str, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: walk(name, inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [walk(field, inner) for inner in value]
        return rewrite(field, value) if isinstance(value, str) and field not in _NOT_TEXT else value

    def described(target: Description | None) -> Description | None:
        if target is None:
            return None
        context = target.context.model_copy(update=walk("context", target.context.model_dump()))
        evidence = target.evidence and target.evidence.model_copy(
            update=walk("evidence", target.evidence.model_dump(include=_WORDED_EVIDENCE))
        )
        return target.model_copy(
            update={"name": rewrite("name", target.name), "context": context, "evidence": evidence}
        )

    targets = {"target": described(step.target), "destination": described(step.destination)}
    checks = [
        check.model_copy(
            update=walk("check", check.model_dump(include={"text", "url"})) | {"target": described(check.target)}
        )
        for check in step.checks
    ]
    return step.model_copy(update={"action": walk("action", step.action), "checks": checks, **targets})


def names_in(text: str) -> list[str]:
    """Also those of an item's columns, such as `row.Total`."""
    return [name for name in PLACEHOLDER.findall(text) if name]


def placeholders_of(step: RoutineStep) -> list[str]:
    names: list[str] = []

    def note(_field: str, text: str) -> str:
        names.extend(names_in(text))
        return text

    rewrite_step(step, note)
    return names


def params_of(steps: list[RoutineStep]) -> list[str]:
    """Those that a run must give. A `for_each` needs its list, and gives its own steps their item."""
    outputs = {step.output for step in every_step(steps)}

    def walk(block: list[RoutineStep], bound: Collection[str]) -> Iterator[str]:
        for step in block:
            yield from (name for name in placeholders_of(step) if name not in bound and "." not in name)
            if step.kind == "for_each":
                yield from [name] if (name := str(step.action.get("items"))) not in outputs else []
            yield from walk(step.steps, [*bound, *[str(step.action.get("as", "item"))] * (step.kind == "for_each")])

    return list(dict.fromkeys(walk(steps, ())))


def render(field: str, template: str, values: Mapping[str, str]) -> str:
    write = {"url": _in_url, "address": _in_url, "selector": _in_selector, "expression": _Script().write}.get(field)

    def fill(match: re.Match[str]) -> str:
        if match[1] is None:
            return "{{"
        if match[1] not in values:
            item, _, column = match[1].partition(".")
            if columns := [name.partition(".")[2] for name in values if name.startswith(f"{item}.")]:
                raise INVALID_REQUEST(f"{item} has no column {column!r}. It has: {', '.join(columns)}.")
            return match[0]  # Outside a for_each it is plain text, such as another language's template.
        return write(values[match[1]], match) if write else values[match[1]]

    return PLACEHOLDER.sub(fill, template)


def render_step(step: RoutineStep, values: Mapping[str, str]) -> RoutineStep:
    return rewrite_step(step, lambda field, text: render(field, text, values))


def searches_for(step: RoutineStep, values: Mapping[str, str]) -> list[Search]:
    """For its target, and then its destination."""

    def given(*texts: str) -> list[str]:
        return list(dict.fromkeys(values[name] for name in names_in(" ".join(texts)) if values.get(name, "").strip()))

    def search(kept: Description, wanted: Description) -> Search:
        in_name = given(kept.name)
        is_lone_field = (
            kept.role == "textbox" and not kept.context.row and kept.evidence and not kept.evidence.namesakes
        )
        cells = kept.evidence.cells if kept.evidence and not is_lone_field else []
        return Search(
            target=wanted,
            name_has=in_name,
            row_has=[value for value in given(kept.context.row, *cells) if value not in in_name],
            values=[value[:300] for value in values.values()],
            loose=step.heal == "loose",
            reads=step.kind == "extract" and not kept.name and kept.evidence is not None,
        )

    filled = render_step(step, values)
    pairs = ((step.target, filled.target), (step.destination, filled.destination))
    return [search(kept, wanted) for kept, wanted in pairs if kept and wanted]


def action_for(step: RoutineStep, values: Mapping[str, str], refs: list[str]) -> Action:
    """`refs` answer `searches_for`."""
    fields: dict[str, Any] = dict(render_step(step, values).action)
    found = iter(refs)
    if step.target:
        fields |= {"from": {"ref": next(found)}} if fields.get("type") == "drag" else {"ref": next(found)}
    if step.destination:
        fields["next" if step.kind == "extract" else "to"] = {"ref": next(found)}
    return _ACTION.validate_python(fields)


def item_values(loop: RoutineStep, item: object) -> dict[str, str]:
    """What `{{item}}` and `{{item.Column}}` stand for."""

    def text(value: object) -> str:
        return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)

    name = loop.loop.variable
    cells = item.items() if isinstance(item, dict) else enumerate(item, 1) if isinstance(item, list) else ()
    return {name: text(item)} | {f"{name}.{column}": text(value) for column, value in cells}


def spellings_of(value: str) -> set[str]:
    """As it is, and as a step writes it into a selector or a script."""
    return {value, _css(value, starts_name=True), _css(value, starts_name=False), _script_text(value)}


def _in_url(value: str, match: re.Match[str]) -> str:
    before, after = match.string[: match.start()].strip(), match.string[match.end() :].strip()
    if not before and after[:1] in ("", "/", "?", "#"):
        return value  # It is the address itself, or its origin.
    if value in (".", "..") and not re.search("[?#]", before):
        raise INVALID_REQUEST(f"params.{match[1]}: a path cannot hold this value, since it would lead elsewhere")
    return quote(value, safe="")


def _in_selector(value: str, match: re.Match[str]) -> str:
    return _css(value, starts_name=match.string.endswith(("#", ".", "="), 0, match.start()))


def _css(value: str, *, starts_name: bool) -> str:
    """CSS reads these escapes alike inside and outside quotes. A name cannot start with a bare digit."""
    unsafe = r"^\d|[^A-Za-z0-9]" if starts_name else r"[^A-Za-z0-9]"
    return re.sub(unsafe, lambda sign: f"\\{ord(sign[0]):x} ", value)


def _script_text(value: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", lambda sign: f"\\u{{{ord(sign[0]):x}}}", value)


class _Script:
    """Follows a script's quotes. A value is letters, digits and escapes alone, so a misreading still runs nothing."""

    def __init__(self) -> None:
        self._read = 0
        self._awaited: list[str] = []

    def write(self, value: str, match: re.Match[str]) -> str:
        for part in _SCRIPT_PART.findall(match.string, self._read, match.start()):
            closer = self._awaited[-1] if self._awaited else None
            if part == closer:
                self._awaited.pop()
            elif part == "${" and closer in (None, "}", "`"):
                self._awaited.append("}")
            elif closer in (None, "}") and part in _CLOSERS:
                self._awaited.append(_CLOSERS[part])
        self._read = match.end()
        text = _script_text(value)
        return f'"{text}"' if self._awaited[-1:] in ([], ["}"]) else text
