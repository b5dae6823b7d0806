"""A ref such as e3, in each way that people and models write it."""

import re

REF_PATTERN = r"^(?:@|\[?ref=)?e(\d{1,15})\]?$"


def ref_number(text: str) -> int | None:
    match = re.match(REF_PATTERN, text.strip(), re.IGNORECASE)
    return int(match[1]) if match else None
