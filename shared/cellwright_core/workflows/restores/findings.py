"""What a restored database found when it compared itself with storage."""

from collections import Counter
from typing import Literal

Finding = Literal[
    "newer profile",
    "newer recording",
    "missing profile",
    "missing recording",
    "unreadable profile",
    "unknown recording",
    "revoked key",
]
Findings = Counter[Finding]
