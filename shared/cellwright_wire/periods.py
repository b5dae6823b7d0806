"""A span of time in a query: `from` and `to`, each a date or an RFC 3339 time."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from cellwright_wire.base import Request

_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# An offset's plus sign arrives as a space unless the caller encoded it.
_LOST_PLUS = re.compile(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$")


class Period(Request):
    start: datetime | None = Field(None, alias="from", description="A date or a time, in UTC unless it says otherwise.")
    end: datetime | None = Field(None, alias="to", description="A date, which is included, or a time, which is not.")

    @field_validator("start", "end", mode="plain", json_schema_input_type=str | None)
    @classmethod
    def _parse(cls, value: Any, info: ValidationInfo) -> datetime | None:
        if value is None:
            return None
        text = str(value).strip().upper()
        try:
            moment = datetime.fromisoformat(_LOST_PLUS.sub(r"\1+\2", text))
            if info.field_name == "end" and _DATE.fullmatch(text):
                moment += timedelta(days=1)
            return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            raise ValueError("not a date such as 2027-01-31, or a time such as 2027-01-31T09:30:00Z") from None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("`from` is after `to`")
        return self
