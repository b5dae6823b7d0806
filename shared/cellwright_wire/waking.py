"""What the first reply after a sleep says of it."""

from pydantic import Field

from cellwright_wire.base import Reply


class WakeNews(Reply):
    woke: bool = Field(
        False, description="Whether the session has just woken. Its pages were loaded again, so older refs are stale."
    )
    not_restored: list[str] = Field([], description="If it woke: what did not come back.")
