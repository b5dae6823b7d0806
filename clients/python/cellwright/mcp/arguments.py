"""A tool's arguments as models write them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from cellwright.mcp.schemas import Schema
from cellwright_wire.errors import INVALID_REQUEST


def read_arguments(arguments: Mapping[str, Any] | str | None, schema: Schema) -> Mapping[str, Any]:
    if isinstance(arguments, str):
        try:
            arguments = from_json(arguments.strip() or "{}")
        except ValueError as error:
            raise INVALID_REQUEST(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(arguments, Mapping | None):
        raise INVALID_REQUEST("The arguments must be a JSON object.")
    fields: Mapping[str, Any] = _unpacked(arguments or {}, schema)
    return fields


def _unpacked(value: Any, schema: Schema) -> Any:
    """An object or a list may come as its JSON. Strict mode has no other way to write an object with free names."""
    if isinstance(value, str) and schema.get("type") in ("object", "array"):
        with suppress(ValueError):  # Then its model says what was expected.
            value = from_json(value.strip() or "null")
    if isinstance(value, Mapping) and "properties" in schema:
        return {name: _unpacked(inner, schema["properties"].get(name, {})) for name, inner in value.items()}
    if isinstance(value, list) and "items" in schema:
        return [_unpacked(inner, schema["items"]) for inner in value]
    return value
