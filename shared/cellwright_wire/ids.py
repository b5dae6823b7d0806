"""Prefixed ids that sort by age, so that an id can serve as a list cursor."""

import re
import secrets
import time

ID_PATTERN = r"^[a-z]{2,8}_[0-9a-f]{32}$"
_ID = re.compile(ID_PATTERN)


def new_id(prefix: str) -> str:
    return f"{prefix}_{time.time_ns() // 1000:014x}{secrets.token_hex(9)}"


def is_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None
