"""Cursors. What a first reply had no room for is kept as it was, so that later ones repeat and miss nothing."""

import secrets
from collections import OrderedDict
from typing import Generic, TypeVar

from cellwright_wire.errors import ErrorCode

T = TypeVar("T")

STALE_CURSOR = ErrorCode("stale_cursor", 409)


class Cursors(Generic[T]):
    def __init__(self, keep: int) -> None:
        self._keep = keep
        self._kept: OrderedDict[str, T] = OrderedDict()

    def save(self, value: T) -> str:
        key = secrets.token_hex(3)
        self._kept[key] = value
        if len(self._kept) > self._keep:
            self._kept.popitem(last=False)
        return key

    def load(self, cursor: str) -> tuple[str, T, int]:
        """Its key, what was saved, and the offset that `at` put in it."""
        key, _, offset = cursor.strip().partition("-")
        if key not in self._kept or not offset.isdecimal() or len(offset) > 12:
            raise STALE_CURSOR("This cursor has expired, or is not valid. Read again from the start, without it.")
        self._kept.move_to_end(key)
        return key, self._kept[key], int(offset)


def at(key: str, offset: int) -> str:
    return f"{key}-{offset}"
