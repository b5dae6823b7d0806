"""Keeps what was typed into password fields out of all that a session stores. Its pages and replies are not changed.

Unlike a vault value, such a password is known to the caller, and may be an ordinary word such as `admin`. Then it is
hidden only where a URL gives it as a password, since `/admin/` and `?role=admin` must still work in forks and routines.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import Annotated, Any, TypeVar
from urllib.parse import unquote, unquote_plus

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from cellwright_node.events.redactor import pattern_of, signs_of
from cellwright_protocol.states import MARK

T = TypeVar("T")

BINDING = "cellwrightTyped"
"""The function by which `injected/model/passwords.ts` reports."""

_MAX_CHARS = 128
"""Of a longer value we are told the beginning."""
_Short = Annotated[str, StringConstraints(max_length=_MAX_CHARS)]
_MAX_KEPT = 100
_MAX_NAMES = 10
_MAX_REPORTS = 20_000
"""A page can forge them, and must not be able to fill the journal."""
_CONTEXT_CHARS = 300
_ORDINARY = re.compile(r".{1,5}|[A-Z]?[a-z]{1,15}|[0-9]{1,9}")
_PASSWORD_NAME = re.compile(r"pass(?:word|wd|code|phrase)|pwd|(?<![a-z])pass(?![a-z])", re.IGNORECASE)
_SECRET_NAME = re.compile(r"secret|(?<![a-z])(?:pw|psw|pin|t?otp|cv[cv])(?![a-z])|^p$", re.IGNORECASE)
_NAME_BEFORE = re.compile(r"""([^\s?&#;=/"'{,]+)(?:=|\\?"\s*:\s*\\?")\+*$""")
_USER_BEFORE = re.compile(r"//[^\s/?#@]*:$")
_HOST_BEFORE = re.compile(r"://[^\s/?#]*$")
_VALUE_END = re.compile(r"(?![A-Za-z0-9_/-]|\.[A-Za-z0-9]|%(?:25)*2F)")
_PARAMETER = re.compile(r"(?<=[?&#;])(?P<name>[^\s?&#;=]{1,100})=(?P<value>[^\s&#]+)")
_REST = re.compile(r"[^\s&#]*")
_OUR_OWN = {"type", "id", "tab", "opener", "ref", "at", "code", "change", "status", "role", "tag", "level", "kind"}
"""Fields whose values neither a page nor a caller writes."""


class Typed(BaseModel):
    field: float
    value: _Short = Field(repr=False)
    names: list[_Short] = Field(max_length=_MAX_NAMES)
    """Of its field, and of the parameters that the page has sent it in."""
    is_in_the_open: bool

    @cached_property
    def signs(self) -> list[str]:
        return signs_of(self.value)

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(pattern_of(self.value))

    @property
    def is_distinctive(self) -> bool:
        """Whether any text that equals it is surely the password."""
        return not self.is_in_the_open and not _ORDINARY.fullmatch(self.value.strip())

    def places(self, text: str) -> Iterator[tuple[int, int, str]]:
        """The start and end of each occurrence, and the decoded text before it."""
        lowered = text.lower()
        for match in self.pattern.finditer(text) if any(sign in lowered for sign in self.signs) else ():
            rest = _REST.match(text, match.end()) if len(self.value) == _MAX_CHARS else None
            before = text[max(0, match.start() - _CONTEXT_CHARS) : match.start()]
            yield match.start(), (rest or match).end(), unquote(unquote(unquote(before)))

    def goes_by(self, name: str) -> bool:
        return name in self.names or bool(_PASSWORD_NAME.search(name) or _SECRET_NAME.search(name))


class TypedPasswords:
    """False until one is typed, and then it costs nothing."""

    def __init__(self) -> None:
        self.all: dict[str, Typed] = {}
        """By value, oldest first."""
        self.on_change: Callable[[str, Typed | None], object] = lambda value, typed: None
        self._unfinished: Typed | None = None
        """The last one, until it is seen in use. The next key may replace it."""
        self._unsent: list[Typed] = []
        """Those that were typed since the last navigation."""
        self._reports = 0

    def __bool__(self) -> bool:
        return bool(self.all)

    def hear(self, report: str) -> None:
        """What a field holds after an edit."""
        self._reports += 1
        with suppress(ValidationError):
            if self._reports <= _MAX_REPORTS and (typed := Typed.model_validate_json(report)).value.strip():
                self._learn(typed)

    def note_request(self, url: str) -> None:
        """A page's script may send a password under any name. It does so before it moves on, and not by a redirect."""
        for typed in self._unsent:
            for _, end, before in typed.places(url):
                name = _name_of(url, end, before)
                if name and not typed.is_in_the_open and not typed.goes_by(name):
                    self._add_names(typed, [name])
        self.text(url)

    def note_navigation(self) -> None:
        self._unsent.clear()

    def text(self, text: str, *, only_named: bool = False) -> str:
        """With `only_named`, even a distinctive password is hidden only where a URL gives it as one."""
        if not self:
            return text
        spans = [*self._altered(text)]
        for typed in self.all.values():
            anywhere = typed.is_distinctive and not only_named
            for start, end, before in typed.places(text):
                name = _name_of(text, end, before)
                after_user = _USER_BEFORE.search(before) and text.startswith(("@", "%40"), end)
                if after_user or (name and typed.goes_by(name)) or (anywhere and not _HOST_BEFORE.search(before)):
                    spans.append((start, end))
                    self._unfinished = None if typed is self._unfinished else self._unfinished
        kept, at = [], 0
        for start, end in sorted(spans):
            if start >= at:
                kept += [text[at:start], MARK]
            at = max(at, end)
        return "".join([*kept, text[at:]])

    def json(self, value: T, *, only_named: bool = False) -> T:
        def walk(part: Any, is_ours: bool) -> Any:
            if isinstance(part, str):
                return self.text(part, only_named=only_named)
            if isinstance(part, list):
                return [walk(item, is_ours) for item in part]
            if isinstance(part, dict) and not is_ours:
                return {walk(name, False): walk(item, False) for name, item in part.items()}
            if isinstance(part, dict):  # Only a script's result has names of its own choosing.
                return {name: item if name in _OUR_OWN else walk(item, name != "value") for name, item in part.items()}
            return part

        return walk(value, True) if self else value

    def _learn(self, typed: Typed) -> None:
        last = self._unfinished
        if last and last.field == typed.field:
            if last.value == typed.value:
                return
            if typed.value.startswith(last.value) or typed.value == last.value[:-1]:
                self._forget(last)
        if known := self.all.get(typed.value):
            self._unfinished = None
            self._add_names(known, typed.names)
        else:
            self._unfinished = known = self.all[typed.value] = typed
            self.on_change(typed.value, typed)
        self._unsent = [*(other for other in self._unsent if other is not known), known]
        if len(self.all) > _MAX_KEPT:
            self._forget(next(iter(self.all.values())))

    def _add_names(self, typed: Typed, names: list[str]) -> None:
        if new := [name[:_MAX_CHARS] for name in names if name not in typed.names][: _MAX_NAMES - len(typed.names)]:
            typed.names += new
            self.on_change(typed.value, typed)

    def _forget(self, typed: Typed) -> None:
        del self.all[typed.value]
        self._unsent = [other for other in self._unsent if other is not typed]
        self.on_change(typed.value, None)

    def _altered(self, text: str) -> Iterator[tuple[int, int]]:
        """A page may encode a password before it sends it, and a strength meter sends each of its beginnings."""
        for match in _PARAMETER.finditer(text) if "=" in text else ():
            if _PASSWORD_NAME.search(name := unquote(match["name"])):
                given = unquote_plus(re.sub("%.?$", "", match["value"]), errors="ignore")
                if given and any(name in each.names or each.value.startswith(given) for each in self.all.values()):
                    yield match.span("value")


def _name_of(text: str, end: int, before: str) -> str | None:
    """Of the parameter whose whole value ends at `end`."""
    name = _NAME_BEFORE.search(before) if _VALUE_END.match(text, end) else None
    return name[1].rstrip("\\") if name else None
