"""The bundle that carries an ended session's recording and downloads from a node's spool into storage.

    archive   the .tar.gz that callers download
    states    sealed step states, which callers never get
    index     a `BundleIndex`, as JSON

The archive is one ordinary gzip stream, but its compressor starts afresh at each `Span`. So one picture, file or run
of events can be inflated by itself, from a ranged read.
"""

from typing import Literal, NamedTuple, Self

from pydantic import Field, NonNegativeInt, model_validator

from cellwright_wire.base import Reply
from cellwright_wire.errors import ErrorCode
from cellwright_wire.ids import ID_PATTERN
from cellwright_wire.results import File

UNKNOWN_BUNDLE = ErrorCode("unknown_bundle", 404)
ACK_MISMATCH = ErrorCode("ack_mismatch", 409)

MAX_BUNDLE_BYTES = 32 * 2**30
MAX_INDEX_BYTES = 32 * 2**20
MAX_LISTED = 1000


class Ack(Reply):
    length: int = Field(ge=1, le=MAX_BUNDLE_BYTES)
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")


class Ready(Ack):
    """The sidecar whose presence says that a bundle is whole. It holds no secret."""

    format: Literal[1] = 1
    session_id: str = Field(pattern=ID_PATTERN)
    path: str = Field(max_length=100, description="Relative to the spool.")
    archive_length: int = Field(ge=1)
    index_length: int = Field(ge=1, le=MAX_INDEX_BYTES)

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if self.archive_length + self.index_length > self.length:
            raise ValueError("the parts are longer than the bundle")
        return self

    @property
    def states_length(self) -> int:
        return self.length - self.archive_length - self.index_length


class SpoolListing(Reply):
    session_ids: list[str] = Field(max_length=MAX_LISTED)


class Span(NamedTuple):
    offset: NonNegativeInt
    length: NonNegativeInt
    size: NonNegativeInt
    """Once inflated."""


class EventRun(Reply):
    last_id: int
    types: list[str]
    span: Span


class BundleIndex(Reply):
    events: list[EventRun] = []
    pictures: dict[str, Span] = Field({}, description="By `frames/NUMBER` and `steps/SEQ`.")
    states: dict[str, Span] = Field({}, description="Not compressed again, and counted from the end of the archive.")
    files: list[tuple[File, Span]] = []
