"""The one redactor of a session. It knows the vault's values and a run's, however a page may write them.

Only whole values are matched. If a part of one were, a caller could guess it letter by letter, by writing guesses
into a page. So text is redacted where it arrives from the browser, before anything cuts it short.
For the same reason the vault's values go first, in a pass of their own: a parameter may be a guess that overlaps one.
"""

import base64
import html.entities
import re
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from cellwright_protocol.holds import Secret
from cellwright_protocol.states import MARK
from cellwright_wire.credentials import allows

__all__ = ["MARK", "Redactor", "pattern_of", "signs_of"]

T = TypeVar("T")

_SHORT = 6
"""A shorter value, or a number, is matched only as a word of its own."""
_NUMBER = re.compile("[0-9][0-9 -]*")
_CHUNK_BYTES = 2**18
_OVERLAP_BYTES = 2**15


class Redactor:
    """False while it knows nothing, and then it costs nothing."""

    def __init__(self) -> None:
        self.secrets: list[Secret] = []
        self.parameters: list[Secret] = []
        """Those of them that a caller gave to a run."""
        self._sources: dict[str, str] = {}
        """The pattern of each value."""
        self._signs: dict[str, list[str]] = {}
        """For each value, texts of which any match holds one."""
        self._passes: list[list[Secret]] = []

    def __bool__(self) -> bool:
        return bool(self.secrets)

    @property
    def guards(self) -> bool:
        """Whether it knows a value from the vault, which the caller must not be able to copy or spell out."""
        return len(self.secrets) > len(self.parameters)

    def learn(self, *secrets: Secret) -> None:
        new = [secret for secret in secrets if secret.kind != "plain" and secret not in self.secrets]
        if not new:
            return
        # The longest first, in case one value begins with another.
        self.secrets = sorted([*self.secrets, *new], key=lambda known: -len(known.value))
        self.parameters = [known for known in self.secrets if known.kind == "parameter"]
        self._sources |= {secret.value: pattern_of(secret.value) for secret in new}
        self._signs |= {secret.value: signs_of(secret.value) for secret in new}
        self._passes = [[known for known in self.secrets if known.kind != "parameter"], self.parameters]

    def sent_to(self, text: str, origin: str) -> list[Secret]:
        """Lets the origin know the parameters that are in the text. Returns those that were new to it."""
        lowered = text.lower()
        unknown = [
            known for known in self.parameters if origin not in known.origins and self._may_be_in(lowered, known)
        ]
        given = [known for known in unknown if re.search(self._sources[known.value], text, re.IGNORECASE)]
        for known in given:
            known.origins.append(origin)
        return given

    def as_shown(self, wanted: str) -> str:
        """What to look for in redacted text. A vault value stays as it is, so that a guess at one finds nothing."""
        return self._without(wanted, lambda known: known.kind == "parameter")

    def pattern_for(self, origin: str) -> str:
        """For the bundle, a line for each pass. An origin that may not be given a value is not sent it."""
        return "\n".join(self._patterns(lambda known: allows(known.origins, origin)))

    def text(self, text: str) -> str:
        if not self:
            return text
        # Looking for plain letters is many times faster than the pattern, and nearly always finds none.
        lowered = text.lower()
        return self._without(text, lambda known: self._may_be_in(lowered, known))

    def json(self, value: T, *, keys: bool = False) -> T:
        return self._walk(value, keys) if self.secrets else value

    def data(self, data: bytes) -> bytes:
        """Keeps the length, so that a file's own offsets stay right."""
        for pattern in self._in_files:
            data = pattern.sub(_stars, data)
        return data

    def file(self, path: Path) -> None:
        if not self._in_files:
            return
        with path.open("r+b") as file:
            for pattern, start in product(self._in_files, range(0, path.stat().st_size, _CHUNK_BYTES)):
                file.seek(start)
                chunk = file.read(_CHUNK_BYTES + _OVERLAP_BYTES)
                if (clean := pattern.sub(_stars, chunk)) != chunk:
                    file.seek(start)
                    file.write(clean)

    @property
    def _in_files(self) -> list[re.Pattern[bytes]]:
        # In a file, a few digits are far more likely to be something else.
        lasting = self._patterns(lambda known: known.kind != "totp" and len(known.value) >= _SHORT)
        return [re.compile(pattern.encode()) for pattern in lasting]

    def _patterns(self, is_wanted: Callable[[Secret], bool]) -> list[str]:
        patterns = ("|".join(self._sources[known.value] for known in each if is_wanted(known)) for each in self._passes)
        return [pattern for pattern in patterns if pattern]

    def _may_be_in(self, lowered: str, known: Secret) -> bool:
        return any(sign in lowered for sign in self._signs[known.value])

    def _without(self, text: str, is_wanted: Callable[[Secret], bool]) -> str:
        for pattern in self._patterns(is_wanted):
            text = re.sub(pattern, MARK, text, flags=re.IGNORECASE)
        return text

    def _walk(self, value: Any, keys: bool) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self._walk(item, keys) for item in value]
        if isinstance(value, dict):
            return {self.text(key) if keys else key: self._walk(item, keys) for key, item in value.items()}
        return value


def pattern_of(value: str) -> str:
    """Means the same to Python, for text and for UTF-8, and to JavaScript."""
    bare = value.strip()
    if _NUMBER.fullmatch(bare):  # Pages put a card's or a code's digits in groups.
        digits = re.sub("[ -]", "", bare)
        written = digits[0] + "(?:(?<![0-9].)|(?<=%[0-9A-F]{2}.))" + "".join(f"(?:[ +-]|%20)?{d}" for d in digits[1:])
        written += "(?![0-9])"
    else:
        # A run is one group, so that matching cannot backtrack without end.
        runs = (match[0] for match in re.finditer(r"(\s|\\)\1*|.", bare))
        written = "".join(map(_spellings, runs))
        if len(bare) < _SHORT:
            written = rf"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-F]{{2}})){written}(?![A-Za-z0-9])"
    if len(bare) < _SHORT:
        return written
    raw = value.encode()
    in_base64 = ("".join(map(_base64_spellings, core)) for core in _base64_cores(raw))
    return "|".join([written, raw.hex(), *in_base64])


def _stars(match: re.Match[bytes]) -> bytes:
    return b"*" * len(match[0])


def signs_of(value: str) -> list[str]:
    """Texts in lower case, of which any match of the value's pattern holds one."""
    if _NUMBER.fullmatch(value.strip()):
        return [""]
    forms = [value, value.encode().hex(), *_base64_cores(value.encode())]
    return [max(re.findall("[a-zA-Z0-9]*", form), key=len).lower() for form in forms]


def _spellings(run: str) -> str:
    """One character as itself, and as URLs, HTML and JSON write it, also one inside another."""
    sign, point = run[0], ord(run[0])
    if sign.isascii() and sign.isalnum():
        return sign
    units = sign.encode("utf-16-be").hex(" ", 2).split()
    names = [name for name in (html.entities.codepoint2name.get(point), "apos" * (sign == "'")) if name]
    entities = [*names, f"#0*{point}", "#x0*" + _any_case(f"{point:x}")]
    forms = [
        "".join("%(?:25){0,2}" + _any_case(f"{byte:02x}") for byte in sign.encode()),
        "".join(rf"\\{{1,4}}u{_any_case(unit)}" for unit in units),
        f"&(?:amp;)?(?:{'|'.join(entities)});",
    ]
    if not sign.isascii():  # A form on a page that is not in UTF-8.
        forms += [f"%26%23{point}%3B", *(f"%{byte:02X}" for byte in sign.encode("cp1252", "ignore"))]
    if sign.isspace():
        blank = r"\s" if sign.isascii() else f"{sign}| "
        return rf"(?:{'|'.join(forms)}|{blank}|\+|%(?:25)?2[Bb]){{1,{len(run)}}}"
    if sign == "\\":
        return rf"(?:{'|'.join(forms)}|\\){{{len(run)},{4 * len(run)}}}"
    escaped = r"(?:\\|%(?:25)?5[Cc]){0,3}" if sign in "\"'/" else ""
    return f"{escaped}(?:{'|'.join(forms)}|{re.escape(sign)})"


def _any_case(digits: str) -> str:
    return re.sub("[a-f]", lambda letter: f"[{letter[0]}{letter[0].upper()}]", digits)


def _base64_cores(raw: bytes) -> list[str]:
    """The characters that the value alone decides, for each of the three places where it may start in longer data."""
    return [
        base64.b64encode(bytes(shift) + raw).decode()[(shift * 8 + 5) // 6 : (shift + len(raw)) * 8 // 6]
        for shift in range(3)
    ]


def _base64_spellings(sign: str) -> str:
    return {"+": r"(?:[+ -]|%2B)", "/": r"(?:\\?/|_|%2F)"}.get(sign, sign)
