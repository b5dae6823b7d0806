"""Typed views of a journal's entries, which are JSON in the file."""

from collections.abc import Hashable
from functools import cache
from typing import Any, Generic, TypeVar, cast

from pydantic import TypeAdapter

from cellwright_node.disk.journal_file import JournalFile

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


class Value(Generic[T]):
    """One value, of which the last that was written holds."""

    def __init__(self, file: JournalFile, name: str, kind: Any, default: T) -> None:
        self._file = file
        self._name = name
        self._adapter = _adapter(kind)
        self._value: T = self._adapter.validate_python(file.state[name]) if name in file.state else default

    def get(self) -> T:
        return self._value

    def set(self, value: T) -> None:
        """Tells of what has happened already, so it never fails."""
        self._file.set(self._name, self._adapter.dump_python(value, mode="json", by_alias=True))
        self._value = value

    def commit(self, value: T) -> None:
        """Comes before the thing that it describes, and raises `disk_full` if it cannot be written now."""
        self._file.commit(self._name, self._adapter.dump_python(value, mode="json", by_alias=True))
        self._value = value


class Collection(Generic[T]):
    """Items by id, each written by itself, so that a change costs the same however many there are."""

    def __init__(self, file: JournalFile, name: str, kind: type[T]) -> None:
        self._file = file
        self._name = name
        self._adapter = _adapter(cast(Hashable, kind))

    def read(self) -> dict[str, T]:
        """Copies of the items, oldest first."""
        return {name: self._adapter.validate_python(item) for name, item in self._file.collections[self._name].items()}

    def put(self, item_id: str, item: T | None) -> None:
        """None removes it."""
        self._file.put(self._name, item_id, None if item is None else self._adapter.dump_python(item, mode="json"))

    def replace(self, items: dict[str, T]) -> None:
        """Writes only what differs."""
        for item_id in dict.fromkeys([*self._file.collections[self._name], *items]):
            self.put(item_id, items.get(item_id))
