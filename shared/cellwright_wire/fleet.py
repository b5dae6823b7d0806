"""The nodes as an operator sees them, and the browsers that a caller has them start ahead."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from cellwright_wire.base import Reply, Request
from cellwright_wire.sessions import Region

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


class WarmOptions(Request):
    count: int = Field(ge=0, le=1000, description="How many to start. It replaces the last request, so 0 cancels that.")
    for_s: int = Field(300, ge=1, le=3600, description="How long they are kept ready.")
    region: Region | None = None


class WarmBrowsers(Reply):
    granted: int = Field(description="How many will be started, within the workspace's limit and the nodes' room.")
    ready: int = Field(description="How many had started by the time of this reply.")
    expires_at: datetime
