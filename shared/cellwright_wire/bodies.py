"""The body of a response in the network log."""

from pydantic import Field

from cellwright_wire.base import Reply, Request
from cellwright_wire.errors import ErrorCode

UNSUPPORTED_CONTENT = ErrorCode("unsupported_content", 422)

MAX_BODY_BYTES = 8 * 2**20


class BodyQuery(Request):
    offset: int = Field(0, ge=0)
    max_chars: int = Field(200_000, ge=1, le=MAX_BODY_BYTES)


class ResponseBody(Reply):
    url: str
    status: int
    content_type: str
    body: str
    next_offset: int | None = Field(None, description="Where the rest begins, if this is not all of it.")

    def __str__(self) -> str:
        return self.body
