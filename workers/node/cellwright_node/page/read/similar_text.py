"""Whether two texts still say the same thing. Where that is in doubt, they do not."""

import re
import unicodedata
from collections.abc import Collection, Iterable

_WORD = re.compile(r"[^\W_]+")
_COUNT = re.compile(r"[(\[]\s*\d+\+?\s*[)\]]")
_NUMBER = r"\d[\d.,]*"
_PASSING = re.compile(
    rf"[$€£¥₹]\s?{_NUMBER}|{_NUMBER}\s?[$€£¥₹%]|\b(\d+|an?) ?[a-z]+ ago\b|\b(just now|today|yesterday)\b|\b\d\d?:\d\d\b"
)
_FILLER = frozenset({"a", "an", "the", "my", "your", "our", "this", "please", "now", "here"})
_TURNING = re.compile(
    r"no[tn]?|never|don|t|without|un\w+|dis\w+|all|every\w*|other|another|again|later|out|off|back|previous|next|new|old"
    r"|cancel|delete|remove|clear|reset|stop|end|close|exit|discard|decline|reject|forgot\w*|confirm|repeat|retype"
    r"|account|permanently|forever|as|and|with|pay|buy|\d+"
)
"""With one of these more or less, a name means something else."""
_ENGLISH = re.compile(
    r"save|delete|remove|submit|send|add|create|edit|open|search|find|apply|sign|place|view|show|choose|select|get|go"
    r"|continue|approve|accept|print|share|copy|pay|buy|close|cancel|confirm|first|last|read|write|run|make|subscribe"
)
"""Words that other languages seldom borrow. Only in a name with one of these can `_TURNING` be trusted."""
_PLAIN = re.compile(
    r"change|addres|name|number|code|user|item|file|detail|form|page|report|invoice|order|document|data|pdf|csv|full"
    r"|required|optional"
)
"""Stems that any name may gain or lose."""
_MAX_WORDS_APART = 2


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def words(text: str) -> list[str]:
    return _WORD.findall(_fold(text))


def lasting_words(text: str) -> list[str]:
    """Without the prices and the ages, which change while a row stays itself."""
    return _WORD.findall(_PASSING.sub(" ", _fold(text)))


def holds_phrase(text: str, phrase: str) -> bool:
    return bool(words(phrase)) and f" {' '.join(words(phrase))} " in f" {' '.join(words(text))} "


def alike(first: str, second: str) -> bool:
    """The same but for case, spacing, signs and counts, or for a harmless word or two: "Save" and "Save changes"."""
    one, other = (words(_COUNT.sub("", text)) for text in (first, second))
    if not one or not other:
        return False
    if "".join(one) == "".join(other) and _digits(one) == _digits(other):
        return True
    fewer, more = sorted((_stems(one), _stems(other)), key=len)
    extra = set(more) - set(fewer)
    harmless = len(extra) <= _MAX_WORDS_APART and not any(map(_TURNING.fullmatch, extra))
    understood = any(map(_ENGLISH.fullmatch, fewer)) or all(map(_PLAIN.fullmatch, extra))
    return bool(fewer) and harmless and understood and _in_order(fewer, more)


def _digits(parts: Iterable[str]) -> list[str]:
    return re.findall(r"\d+", " ".join(parts))


def _stems(parts: Iterable[str]) -> list[str]:
    return [re.sub(r"(?<=\D{3})s$", "", part) for part in parts if part not in _FILLER]


def _in_order(some: Collection[str], among: Iterable[str]) -> bool:
    rest = iter(among)
    return all(word in rest for word in some)
