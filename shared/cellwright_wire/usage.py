"""What a workspace used."""

from datetime import date, datetime

from pydantic import Field

from cellwright_wire.base import Reply


class Amounts(Reply):
    sessions: int = 0
    instance_seconds: float = 0
    egress_bytes: int = 0
    artifact_downloads: int = 0
    download_bytes: int = 0


class DayUsage(Amounts):
    day: date


class KeyUsage(Amounts):
    key_id: str
    key_name: str


class Usage(Amounts):
    """A session counts once it has closed, on the day (UTC) that it ended."""

    start: datetime
    end: datetime
    stored_bytes: int = Field(description="The bytes in storage at the end of the period.")
    by_day: list[DayUsage] = Field(description="Oldest first. Days with no use are left out.")
    by_key: list[KeyUsage]
