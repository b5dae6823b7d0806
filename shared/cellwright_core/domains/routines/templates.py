"""`{{params}}` in steps. Wherever a value lands, in a URL, a selector or a script, it stays text."""

import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import quote

from pydantic import TypeAdapter, ValidationError

from cellwright_protocol.matching import Search
from cellwright_wire.actions import Action
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.problems import invalid_request
from cellwright_wire.routines import PARAM_NAME, Description, RoutineStep

_BRACES = "{{'{{'}}"
PLACEHOLDER = re.compile(rf"\{{\{{\s*({PARAM_NAME})\s*\}}\}}|{re.escape(_BRACES)}")
_SCRIPT_PART = re.compile(r"\\.|\$\{|//|/\*|\*/|.", re.DOTALL)
_CLOSERS = {"'": "'", '"': '"', "`": "`", "//": "\n", "/*": "*/", "{": "}"}
_NOT_TEXT = ("type", "ref", "button", "credential", "field")
_ACTION: TypeAdapter[Action] = TypeAdapter(Action)

Rewrite = Callable[[str, str], str]
"""Takes a field's name and its text."""


def literal(text: str) -> str:
    """The template that gives this text."""
    return PLACEHOLDER.sub(lambda match: _BRACES + match[0][2:], text)


def rewrite_step(step: RoutineStep, rewrite: Rewrite) -> RoutineStep:
    """Passes over every text in which a parameter may stand."""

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
        return target.model_copy(update={"name": rewrite("name", target.name), "context": context})

    targets = {"target": described(step.target), "destination": described(step.destination)}
    return step.model_copy(update={"action": walk("action", step.action), **targets})


def names_in(text: str) -> list[str]:
    return [name for name in PLACEHOLDER.findall(text) if name]


def params_of(steps: list[RoutineStep]) -> list[str]:
    names: dict[str, None] = {}

    def note(_field: str, text: str) -> str:
        names.update(dict.fromkeys(names_in(text)))
        return text

    for step in steps:
        rewrite_step(step, note)
    return list(names)


def render(field: str, template: str, values: Mapping[str, str]) -> str:
    write = {"url": _in_url, "selector": _in_selector, "expression": _Script().write}.get(field)

    def fill(match: re.Match[str]) -> str:
        if match[1] is None:
            return "{{"
        return write(values[match[1]], match) if write else values[match[1]]

    return PLACEHOLDER.sub(fill, template)


def render_step(step: RoutineStep, values: Mapping[str, str]) -> RoutineStep:
    return rewrite_step(step, lambda field, text: render(field, text, values))


def searches_for(step: RoutineStep, values: Mapping[str, str]) -> list[Search]:
    """For its target, and then its destination."""
    filled = render_step(step, values)
    return [
        Search(target=wanted, row_has=[values[name] for name in names_in(kept.context.row)])
        for kept, wanted in ((step.target, filled.target), (step.destination, filled.destination))
        if kept and wanted
    ]


def action_for(step: RoutineStep, values: Mapping[str, str], refs: list[str]) -> Action:
    """`refs` answer `searches_for`."""
    fields: dict[str, Any] = dict(render_step(step, values).action)
    found = iter(refs)
    if step.target:
        fields |= {"from": {"ref": next(found)}} if fields.get("type") == "drag" else {"ref": next(found)}
    if step.destination:
        fields["to"] = {"ref": next(found)}
    return _ACTION.validate_python(fields)


def check_steps(steps: list[RoutineStep], values: Mapping[str, str] | None = None) -> None:
    """That each step makes a valid action: with these values, or else with some."""
    values = dict.fromkeys(params_of(steps), "1") if values is None else values
    for index, step in enumerate(steps):
        targets = (step.action, step.action.get("from"), step.action.get("to"))
        if any(isinstance(target, dict) and target.get("ref") for target in targets):
            raise INVALID_REQUEST(f"steps.{index}: a ref lasts for one page. Give a target's role and name instead.")
        try:
            action_for(step, values, ["e1"] * len(searches_for(step, values)))
        except ValidationError as error:
            raise INVALID_REQUEST(f"steps.{index}: {invalid_request(error).detail}") from None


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
