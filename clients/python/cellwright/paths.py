"""The paths of the API's routes."""

from urllib.parse import quote

from cellwright_wire.errors import INVALID_REQUEST


def api_path(*parts: str) -> str:
    """Whatever a caller gave as an id or a name stays one part of the path."""
    for part in parts:
        if part in ("", ".", ".."):  # These would name another route.
            raise INVALID_REQUEST(f"{part!r} is not an id or a name.")
    return "/".join(["/v1", *(quote(part, safe="") for part in parts)])
