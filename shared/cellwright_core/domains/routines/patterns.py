"""The patterns of checks: how one is made from what a page showed, and whether a page fits one."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from urllib.parse import parse_qsl, unquote, urlsplit

from cellwright_core.domains.routines.templates import PLACEHOLDER, render
from cellwright_plumbing.wording import fold, has_digit, words
from cellwright_protocol.states import MARK

_MONTHS = (
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_DAYS = "(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?"
_DATE_WORD = re.compile(rf"{_MONTHS}|{_DAYS}|[ap]m?|m|utc|gmt", re.IGNORECASE)
_NUMBER = r"(?:(?<!\w)[-\u2212])?\w*\d\w*"
_NAMED = rf"\b(?:{_MONTHS}|{_DAYS})\b"
# A month between a day and a year is one in any language.
_DATE_OR_NUMBER = re.compile(
    rf"\b\d\d?\.?(?: de)? \w+\.?(?: de)? \d{{4}}\b(?:[\s,.:/-]+{_NUMBER})*"
    rf"|(?:{_NAMED}[\s,.]+)*{_NUMBER}(?:[\s,.:/-]+(?:{_NUMBER}|{_NAMED}|[ap]\.?m\b))*",
    re.IGNORECASE,
)
_WILDCARD = re.compile(r"(\*|(?<!\w)#(?!\w))")
_MAX_DATE_WORDS = 12


def text_pattern(text: str, typed: Mapping[str, str]) -> str | None:
    """With `{{name}}` for each parameter's value and `#` for each number or date. None if no other word is left."""
    names = {fold(value.strip()): name for name, value in typed.items() if words(value)}
    choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    text = re.sub(r"[*#{}]", " ", text).replace(MARK, "*")
    text = re.sub(r"\w*…$", "*", text)
    pieces = re.split(rf"(?<![\w.,])({choices})(?!\w|[.,]\d)", text, flags=re.IGNORECASE)
    for at, piece in enumerate(pieces):
        # A short number may be the parameter, or may be a count that happens to equal it.
        is_value = at % 2 and fold(piece) in names and (len(piece) > 2 or not piece.isdigit())
        pieces[at] = f"{{{{{names[fold(piece)]}}}}}" if is_value else _DATE_OR_NUMBER.sub("#", piece)
    pattern = " ".join("".join(pieces).split())
    return pattern if words(pattern) else None


def fits_text(pattern: str, values: Mapping[str, str], text: str, *, anywhere: bool = False) -> bool:
    """Word by word, without regard to case or punctuation. A parameter's value is never a wildcard."""
    said = words(text)
    reached = set(range(len(said) + 1)) if anywhere else {0}
    after_number = False
    for token in _tokens(pattern, values):
        if not reached:
            break
        if token == "*":
            reached = set(range(min(reached), len(said) + 1))
        elif token == "#":
            reached = {end for start in reached for end in _ends_of_number(said, start)}
        else:
            reached = {at + 1 for at in reached if at < len(said) and _same_word(token, said[at], after_number)}
        after_number = token == "#"
    return bool(reached) if anywhere else len(said) in reached


def url_pattern(url: str, values: Iterable[str]) -> str:
    """Its path and the names in its query, with `*` for each part that has a number or a parameter in it."""
    varying = {word for value in values for word in words(value)}

    def general(part: str) -> str:
        plain = unquote(part)
        return "*" if has_digit(plain) or MARK in plain or "{" in plain or varying & {*words(plain)} else part

    parts = urlsplit(url)
    query = [
        name if not value.isalpha() or general(value) == "*" else f"{name}={value}"
        for name, value in parse_qsl(parts.query, keep_blank_values=True)
        if re.fullmatch(r"[A-Za-z_-]+", name)
    ]
    route = "/".join(map(general, parts.fragment.partition("?")[0].split("/"))) if "/" in parts.fragment else ""
    path = "/".join(map(general, parts.path.split("/")))
    return f"{path or '/'}{'?' * bool(query)}{'&'.join(query[:6])}{'#' * bool(route)}{route}"[:2000]


def fits_url(pattern: str, values: Mapping[str, str], url: str) -> bool:
    wanted, found = urlsplit(render("url", pattern, values)), urlsplit(url)
    query = dict(parse_qsl(found.query, keep_blank_values=True))

    def same(one: str, other: str) -> bool:
        ours, theirs = ([unquote(part) for part in path.strip("/").split("/")] for path in (one, other))
        globs = [re.sub(r"[?\[]", r"[\g<0>]", part) for part in ours]
        return len(ours) == len(theirs) and all(map(fnmatchcase, theirs, globs))

    return (
        (not wanted.netloc or same(wanted.netloc, found.netloc))
        and same(wanted.path, found.path)
        and (not wanted.fragment or same(wanted.fragment, found.fragment.partition("?")[0]))
        and all(
            name in query and (not value or same(value, query[name]))
            for name, value in parse_qsl(wanted.query, keep_blank_values=True)
        )
    )


def _tokens(pattern: str, values: Mapping[str, str]) -> list[str]:
    guarded = PLACEHOLDER.sub(lambda match: match[0].replace("*", "\0").replace("#", "\1"), pattern)
    tokens: list[str] = []
    for at, piece in enumerate(_WILDCARD.split(guarded)):
        tokens += [piece] if at % 2 else words(render("text", piece.replace("\0", "*").replace("\1", "#"), values))
    return tokens


def _ends_of_number(said: list[str], start: int) -> Iterable[int]:
    has_number = False
    for at in range(start, min(len(said), start + _MAX_DATE_WORDS)):
        before_year = has_number and any(re.fullmatch(r"\d{4}", word) for word in said[at + 1 : at + 4])
        has_number |= has_digit(said[at])
        if has_digit(said[at]) or _DATE_WORD.fullmatch(said[at]):
            yield from [at + 1] * has_number
        elif not before_year:
            return


def _same_word(wanted: str, said: str, after_number: bool) -> bool:
    """The word after a number may take another ending, as in "1 book" and "2 books"."""
    stem = max(3, len(wanted) - 3, len(said) - 3)
    return wanted == said or (after_number and wanted[:stem] == said[:stem])
