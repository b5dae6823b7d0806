"""Prefixed ids that sort by age, so that an id can serve as a list cursor."""

import re
import secrets
import time
from datetime import UTC, datetime, timedelta

ID_PATTERN = r"^[a-z]{2,8}_[0-9a-f]{32}$"
_ID = re.compile(ID_PATTERN)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def time_of(made_id: str) -> datetime:
    """When the id was made."""
    return _EPOCH + int(made_id.partition("_")[2][:14], 16) * _MICROSECOND


def first_id_at(prefix: str, moment: datetime) -> str:
    """Every id that was made earlier sorts before this."""
    return f"{prefix}_{max(0, (moment - _EPOCH) // _MICROSECOND):014x}"


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None
