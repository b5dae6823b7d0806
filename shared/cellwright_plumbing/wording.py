"""The words of a text in any language, without its case and its punctuation."""

import re
import unicodedata

_WORD = re.compile(r"(?:(?<!w)s(?=d))?[wd]+(?:p+(?![wd]))?")
_SIGNS = {"+": "p", "#": "p", "-": "s", "\N{MINUS SIGN}": "s"}


def fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def words(text: str) -> list[str]:
    """A sign that is part of a word stays, as in "-5" and "C++". So do the vowel marks of many scripts."""
    folded = fold(text)
    shape = "".join(map(_shape, folded)).replace("ds", "d ")
    return [folded[match.start() : match.end()] for match in _WORD.finditer(shape)]


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def holds_phrase(text: str, phrase: str) -> bool:
    return bool(wanted := words(phrase)) and f" {' '.join(wanted)} " in f" {' '.join(words(text))} "


def _shape(character: str) -> str:
    group = unicodedata.category(character)[0]
    return "d" if group == "N" else "w" if group in "LM" else _SIGNS.get(character, " ")
