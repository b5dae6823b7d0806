"""Live view and hand-off: links, who is in control, and what passes over a viewer's socket."""

import re
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints

from cellwright_wire.actions import Dialog, Tab
from cellwright_wire.base import Reply, Request
from cellwright_wire.errors import ErrorCode
from cellwright_wire.hosts import normalize_host

HUMAN_IN_CONTROL = ErrorCode("human_in_control", 409)
LINK_LAPSED = ErrorCode("link_lapsed", 403)

KEEPALIVE = '{"type":"keepalive"}'
MAX_FRAME_BYTES = 16 * 2**20
MAX_TEXT_CHARS = 100_000

EndOfHandoff = Literal["handed_back", "replaced", "disconnected", "revoked", "expired", "session_closed"]


def _embedder(text: str) -> str:
    """It goes into a Content-Security-Policy, whose grammar has no room for IPv6 or other signs."""
    parts = urlsplit(text.strip())
    default_port = {"http": 80, "https": 443}.get(parts.scheme)
    host = normalize_host(parts.hostname) if default_port and parts.hostname else ""
    if not re.fullmatch(r"[a-z0-9.-]+", host):
        raise ValueError("not an origin, such as https://app.example.com")
    return f"{parts.scheme}://{host}{'' if parts.port in (None, default_port) else f':{parts.port}'}"


class LinkOptions(Request):
    control: bool = Field(False, description="Whether its holder can take over. It needs sessions:control.")
    expires_in_s: int = Field(900, ge=1, le=86_400)
    embed_origins: list[Annotated[str, StringConstraints(max_length=200), AfterValidator(_embedder)]] = Field(
        [], max_length=10, description="The sites that may show it in a frame, and that get its messages."
    )


class Handoff(Reply):
    """One person's turn at the controls."""

    id: str
    session_id: str
    holder: str = Field(description="The id of the link, the person or the key that took over.")
    started_at: datetime
    ended_at: datetime | None = None
    end_reason: EndOfHandoff | None = None


class Control(Reply):
    handoff: Handoff | None = Field(description="The one under way, or the one that this call ended.")


class LiveLink(Reply):
    id: str
    control: bool
    embed_origins: list[str]
    expires_at: datetime
    status: Literal["active", "expired", "revoked"] = "active"
    handoff: Handoff | None = Field(None, description="The latest one by this link.")


class NewLiveLink(LiveLink):
    url: str = Field(description="Shown this once.")


class Viewer(Request):
    """Who is at the other end, as a replica vouches to the node."""

    holder: str
    by_link: bool
    may_control: bool


class ViewState(Reply):
    """Sent when a socket opens, and whenever any of it changes."""

    type: Literal["state"] = "state"
    tabs: list[Tab]
    dialog: Dialog | None
    may_control: bool
    may_navigate: bool
    control: Literal["agent", "you", "other"]
    handoff: Handoff | None = Field(description="This viewer's latest.")


class ViewEnded(Reply):
    type: Literal["ended"] = "ended"
    reason: EndOfHandoff


Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]
Modifiers = Annotated[int, Field(ge=0, le=15, description="Alt 1, Control 2, Meta 4, Shift 8.")]


class Ack(Request):
    type: Literal["ack"]


class MouseInput(Request):
    type: Literal["move", "down", "up", "wheel"]
    x: Coordinate
    y: Coordinate
    button: Literal["none", "left", "middle", "right"] = "none"
    buttons: int = Field(0, ge=0, le=31)
    count: int = Field(1, ge=1, le=3)
    modifiers: Modifiers = 0
    dx: Coordinate = 0
    dy: Coordinate = 0


class KeyInput(Request):
    """The fields of a `KeyboardEvent`, so that the viewer's own layout holds."""

    type: Literal["key_down", "key_up"]
    key: str = Field(max_length=40)
    code: str = Field("", max_length=40)
    key_code: int = Field(0, ge=0, le=255)
    modifiers: Modifiers = 0


class TextInput(Request):
    """Pasted, composed, or typed on a phone."""

    type: Literal["text"]
    text: str = Field(max_length=MAX_TEXT_CHARS)


class DialogInput(Request):
    type: Literal["dialog"]
    accept: bool
    text: str = Field("", max_length=MAX_TEXT_CHARS)


class BrowserInput(Request):
    type: Literal["navigate", "back", "forward", "reload", "switch_tab"]
    to: str = Field("", max_length=8192, description="The URL, or the tab.")


Input = MouseInput | KeyInput | TextInput | DialogInput | BrowserInput
ViewerMessage = Annotated[Ack | Input, Field(discriminator="type")]
