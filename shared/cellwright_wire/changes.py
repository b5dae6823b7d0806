"""Edits of things that several people share, which can refuse to overwrite what their author never saw."""

from pydantic import BaseModel, Field, JsonValue

from cellwright_wire.base import Request
from cellwright_wire.errors import INVALID_REQUEST, ErrorCode

STALE_COPY = ErrorCode("stale_copy", 409)


class Changes(Request):
    expected: dict[str, JsonValue] | None = Field(
        None, description="Fields of the thing, as you read them. If one differs now, the reply is `stale_copy`."
    )

    def require_fresh(self, current: BaseModel, noun: str) -> None:
        """`current` is the thing as a reply shows it, read under the lock that the change is made under."""
        fields = current.model_dump(mode="json")
        for name, seen in (self.expected or {}).items():
            if name not in fields:
                raise INVALID_REQUEST(f"expected: a {noun} has no field {name[:100]!r}")
            if fields[name] != seen:
                raise STALE_COPY(f"This {noun} has changed since you opened it, so nothing was saved. Open it again.")
