"""Whether two texts or addresses still say the same thing. No word is judged by its meaning."""

import re
from collections.abc import Iterable
from urllib.parse import parse_qsl, unquote

from cellwright_plumbing.wording import fold, has_digit, words

_COUNT = re.compile(r"[(\[]\s*\d{1,3}\+?\s*[)\]]")
_NUMBER = r"\d[\d.,]*"
_PASSING = re.compile(
    rf"[$€£¥₹]\s?{_NUMBER}|{_NUMBER}\s?[$€£¥₹%]|\b(\d+|an?) ?[a-z]+ ago\b|\b(just now|now|today|yesterday)\b"
    r"|\b\d\d?:\d\d(:\d\d)?\b"
)


def lasting_words(text: str) -> list[str]:
    """Without the prices and the ages, which change while a row stays itself."""
    return words(_PASSING.sub(" ", fold(text)))


def alike(first: str, second: str, *, but_counts: bool = False) -> bool:
    """The same but for case, spacing and punctuation. `but_counts` also lets "Cart (2)" be "Cart (13)"."""
    one, other = (words(_COUNT.sub("", text) if but_counts else text) for text in (first, second))
    if not one or not other:
        return fold(first).split() == fold(second).split()
    return "".join(one) == "".join(other) and _digits(one) == _digits(other)


def alike_but_numbers(first: str, second: str) -> bool:
    one, other = (" ".join(word for word in words(text) if not has_digit(word)) for text in (first, second))
    return alike(first, second) or (bool(one) and alike(one, other))


def extends(first: str, second: str) -> bool:
    """Whether one has all the other's words in order, and no other number."""
    fewer, more = sorted((words(first), words(second)), key=len)
    rest = iter(more)
    return bool(fewer) and all(word in rest for word in fewer) and _digits(fewer) == _digits(more)


def same_route(first: str, second: str, values: Iterable[str]) -> bool:
    """Whether two addresses differ only in numbers, in the run's `values`, and in queries that one of them lacks."""
    varying = {word for value in values for word in words(value)}

    def fits(was: str, now: str) -> bool:
        return alike(was, now) or (has_digit(was) and has_digit(now)) or not varying.isdisjoint(words(now))

    (path, query), (other_path, other_query) = _parts(first), _parts(second)
    return (
        len(path) == len(other_path)
        and all(map(fits, path, other_path))
        and all(fits(query[name], other_query[name]) for name in query.keys() & other_query.keys())
    )


def _parts(address: str) -> tuple[list[str], dict[str, str]]:
    address, _, fragment = address.partition("#")
    path, _, query = address.partition("?")
    return [unquote(part) for part in f"{path}/{fragment}".split("/") if part], dict(parse_qsl(query))


def _digits(parts: Iterable[str]) -> list[str]:
    return re.findall(r"\d+", " ".join(parts))
