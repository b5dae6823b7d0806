"""Base classes and field types of every wire model."""

from typing import Annotated, Any, Generic, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, model_validator

from cellwright_wire.hosts import MAX_URL_CHARS, normalize_url

T = TypeVar("T")


class Request(BaseModel):
    """Something that a caller sends. An unknown field is an error, since ignoring it could drop a restriction."""

    model_config = ConfigDict(extra="forbid", defer_build=True, validate_by_name=True, serialize_by_alias=True)


def without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    """Without its nulls at any depth of objects, and without the objects that held nothing else."""
    kept = {}
    for name, value in fields.items():
        if isinstance(value, dict) and value:
            value = without_nulls(value) or None
        if value is not None:
            kept[name] = value
    return kept


class ModelWritten(Request):
    """A request that models write. In a strict mode they send every field, so here a null is the same as none.

    Other requests keep their nulls, which may clear a value or override a default.
    """

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, value: Any) -> Any:
        return without_nulls(value) if isinstance(value, dict) else value


class Reply(BaseModel):
    """Something that a server sends. Unknown fields are ignored, so that old clients can read new servers."""

    model_config = ConfigDict(defer_build=True)


class Listing(Reply, Generic[T]):
    data: list[T]
    next_cursor: str | None = None


def _printable(text: str) -> str:
    if any(ord(character) < 0x20 or character == "\x7f" for character in text):
        raise ValueError("control characters and line breaks are not allowed")
    return text


Printable = AfterValidator(_printable)
"""For one line of text. It keeps NUL out of Postgres, and line breaks out of headers."""

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), Printable]


Url = Annotated[str, StringConstraints(max_length=MAX_URL_CHARS), AfterValidator(normalize_url)]
