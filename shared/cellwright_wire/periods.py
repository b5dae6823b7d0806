"""A span of time in a query: `from` and `to`, each a date or an RFC 3339 time."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from cellwright_wire.base import Request

_DATE = re.compile(r"[\d-]+")
# An offset's plus sign arrives as a space unless the caller encoded it.
_LOST_PLUS = re.compile(r"(:\d\d(?:\.\d+)?) (\d\d:?\d\d)$")


def _parse(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _tidy(given: str) -> str:
    text = _LOST_PLUS.sub(r"\1+\2", given.strip().upper())
    try:
        _parse(text) + timedelta(days=1)
    except (ValueError, OverflowError):
        raise ValueError("not a date such as 2027-01-31, or a time such as 2027-01-31T09:30:00Z") from None
    return text


Bound = Annotated[str, AfterValidator(_tidy)]


class Period(Request):
    from_: Bound | None = Field(None, alias="from", description="A date or a time, in UTC unless it says otherwise.")
    to: Bound | None = Field(
        None, description="The end of the period. A date includes that whole day, and a time excludes that moment."
    )

    @property
    def start(self) -> datetime | None:
        return _parse(self.from_) if self.from_ else None

    @property
    def end(self) -> datetime | None:
        return _parse(self.to) + timedelta(days=bool(_DATE.fullmatch(self.to))) if self.to else None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("`from` is after `to`")
        return self
