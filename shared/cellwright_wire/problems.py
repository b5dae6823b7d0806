"""The problem document as a model, and the error for a request that its model refuses."""

from pydantic import ValidationError

from cellwright_wire.base import Reply
from cellwright_wire.errors import INVALID_REQUEST, CellwrightError


class Problem(Reply):
    """An RFC 9457 problem document. `code` is stable, and `detail` says what to do."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    detail: str


def invalid_request(error: ValidationError) -> CellwrightError:
    """Names the fields that are wrong. It never quotes their values, which may be secrets."""
    faults = []
    for fault in error.errors(include_url=False, include_input=False)[:5]:
        message = "unknown field" if fault["type"] == "extra_forbidden" else fault["msg"].removeprefix("Value error, ")
        field = ".".join(str(part)[:100] for part in fault["loc"])
        faults.append(f"{field}: {message}" if field else message)
    return INVALID_REQUEST("; ".join(faults))
