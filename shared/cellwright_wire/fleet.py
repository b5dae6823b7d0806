"""The nodes, as an operator sees them."""

from datetime import datetime
from typing import Literal

from cellwright_wire.base import Reply

Mode = Literal["hosted", "self"]


class FleetNode(Reply):
    id: str
    status: Literal["up", "draining", "silent", "lost", "revoked"]
    mode: Mode
    region: str
    sessions: int
    capacity: int
    warm: int
    last_heartbeat_at: datetime
