"""Live view and hand-off: links, who is in control, and what passes over a viewer's socket."""

import re
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints

from cellwright_wire.base import Reply, Request
from cellwright_wire.errors import ErrorCode
from cellwright_wire.help import HelpRequest, Message
from cellwright_wire.hosts import normalize_host
from cellwright_wire.results import Challenge, Dialog, Tab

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
    message: Message | None = Field(None, description="What its holder is asked to do. Its page shows this.")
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
    message: str | None = None
    handoff: Handoff | None = Field(None, description="The latest one while this link was active, whoever took over.")


class NewLiveLink(LiveLink):
    url: str = Field(description="Shown this once.")


class Viewer(Request):
    """Who is at the other end, as a replica vouches to the node."""

    holder: str
    by_link: bool
    may_control: bool


class HelpNotice(Request):
    """Tells a node of a request for help, which it shows and keeps the session open for, or of its end."""

    request: HelpRequest


class FileChooser(Reply):
    multiple: bool


class FocusedField(Reply):
    """One that takes text, or one whose own picker no frame shows."""

    type: Literal["text", "date", "time", "datetime-local", "month", "week", "color"]
    value: str = Field("", max_length=100, description="Empty for text.")
    min: str = Field("", max_length=100)
    max: str = Field("", max_length=100)


class PageFocus(Reply):
    """What a picture does not tell the person who has control."""

    field: FocusedField | None = None
    selection: str = Field("", max_length=MAX_TEXT_CHARS)
    copied: bool = Field(False, description="Whether `selection` is what the page's own script copied.")
    text_boxes: list[list[int]] = Field([], max_length=200, description="Left, top, right and bottom of each field.")


class ViewState(Reply):
    """Sent when a socket opens, and whenever any of it changes."""

    type: Literal["state"] = "state"
    tabs: list[Tab]
    dialog: Dialog | None
    may_control: bool
    may_navigate: bool
    control: Literal["agent", "you", "other"]
    handoff: Handoff | None = Field(description="This viewer's latest.")
    shown_tab: str | None = Field(None, description="The tab that this viewer's frames are of.")
    pinned: bool = Field(False, description="Whether this viewer chose that tab, and so does not follow the agent.")
    asked: str | None = Field(None, description="What the agent, or else the link's maker, asks a person to do.")
    cdp_clients: int = Field(0, description="Raw CDP clients, which a take-over does not pause.")
    challenge: Challenge | None = Field(None, description="The HTTP sign-in that the page asks for.")
    file_chooser: FileChooser | None = None
    focus: PageFocus | None = None


class ViewEnded(Reply):
    type: Literal["ended"] = "ended"
    reason: EndOfHandoff | Literal["session_sleeping"]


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
    type: Literal["navigate", "back", "forward", "reload", "switch_tab", "close_tab"]
    to: str = Field("", max_length=8192, description="The URL, or the tab.")


class PickInput(Request):
    """A value for the date, time or colour field that has the focus."""

    type: Literal["pick"]
    value: str = Field(max_length=100)


class FilesInput(Request):
    """Answers the page's file chooser with the files that were posted to /control/files, or cancels it."""

    type: Literal["files"]
    accept: bool


class SignInInput(Request):
    """Answers the page's HTTP Basic or Digest challenge."""

    type: Literal["sign_in"]
    origin: str = Field(max_length=2000, description="The challenge's, so that the answer goes to no other site.")
    username: str = Field(max_length=1000)
    password: str = Field(max_length=1000, repr=False)


class Watch(Request):
    """Shows this viewer one tab, and changes nothing for anyone else. It needs no control."""

    type: Literal["watch"]
    tab: str = Field("", max_length=100, description="Empty follows the agent again.")


Input = MouseInput | KeyInput | TextInput | DialogInput | BrowserInput | PickInput | FilesInput | SignInInput
ViewerMessage = Annotated[Ack | Watch | Input, Field(discriminator="type")]
