"""Recordings, and what a replay reads from them."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, JsonValue, StringConstraints

from cellwright_wire.base import Reply, Request
from cellwright_wire.errors import ErrorCode
from cellwright_wire.results import ActionFailure

RECORDING_PENDING = ErrorCode("recording_pending", 409, retry_after=1)
VIDEO_PENDING = ErrorCode("video_pending", 409, retry_after=1)
VIDEO_FAILED = ErrorCode("video_failed", 409)
NOT_RECORDED = ErrorCode("not_recorded", 404)
RECORDING_GONE = ErrorCode("recording_gone", 404)
CANNOT_RECORD = ErrorCode("cannot_record", 503, retry_after=2)

MAX_EVENT_BYTES = 64 * 2**10
MAX_EVENT_PAGE_BYTES = 2**20

RecordingStatus = Literal["recording", "pending", "stored", "lost", "deleted"]
VideoStatus = Literal["pending", "ready", "failed"]


class Event(Reply):
    id: int = Field(description="Counts up from 1 in each session.")
    type: Annotated[str, StringConstraints(pattern=r"^[a-z_.]{1,40}$")]
    time: datetime
    data: dict[str, JsonValue]


class EventQuery(Request):
    """What the plane asks of a recording, on its node or in storage."""

    after: int = 0
    types: list[str] = Field([], description="The event types to give. Empty means all but `frame` and `snapshot`.")
    limit: int = 1000
    wait_s: float = Field(0, description="How long a node waits for a first match.")

    def wants(self, kind: str) -> bool:
        return kind in self.types if self.types else kind not in ("frame", "snapshot")


class RecordedStep(Reply):
    seq: int
    time: datetime
    action: dict[str, JsonValue]
    ok: bool
    error: ActionFailure | None = None
    target: dict[str, JsonValue] | None = None
    tab: str | None = None
    url: str | None = None
    title: str | None = None
    picture_url: str = Field(description="The path of a JPEG of the page after this step.")


class Frame(Reply):
    number: int
    time: datetime
    tab: str
    url: str | None = Field(None, description="Null in recordings from release 0.1.")
    picture_url: str


class Recording(Reply):
    session_id: str
    status: RecordingStatus
    size: int | None = Field(None, description="Bytes in the .tar.gz, once it is stored.")
    video: VideoStatus | None = Field(None, description="The state of its video, or null if none has been asked for.")
