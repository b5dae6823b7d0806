"""What a browser remembers: the content of a profile, and of each step that a fork can start from."""

import zlib
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, StringConstraints

from cellwright_plumbing.sealing import seal, unseal
from cellwright_protocol.holds import Secret
from cellwright_wire.base import Printable, Reply
from cellwright_wire.errors import TOO_LARGE, ErrorCode
from cellwright_wire.profiles import MAX_ORIGINS

STATE_UNAVAILABLE = ErrorCode("state_unavailable", 409)

MAX_STATE_BYTES = 64 * 2**20
LATEST = "latest"
"""The name of the newest state. A step's state is named by its seq."""
HIDDEN = "hidden"
"""The name of a recording's `HiddenValues`, beside its states."""
MARK = "[redacted]"
"""What stands where a value is hidden."""

M = TypeVar("M", bound=BaseModel)

Restrictions = Annotated[list[Annotated[str, StringConstraints(max_length=200), Printable]], Field(max_length=100)]
"""What a session may no longer do. They pass on to its forks and its saved profile."""
Items = dict[str, str]


class OriginState(Reply):
    """Both are JSON text, which only a page takes apart: it may hold half a surrogate pair."""

    local: str = Field("[]", description="localStorage, as [name, value] pairs.")
    databases: str = Field("[]", description="IndexedDB, as in Playwright's storage_state.")

    @property
    def size(self) -> int:
        return len(self.local) + len(self.databases) - len("[][]")


class FieldValue(Reply):
    key: str = Field(description="What finds the field again in a fresh copy of its page.")
    label: str
    value: str = Field(repr=False)
    html: str = Field(repr=False, description="Of a rich text editor. For a select, the texts of its choices.")


class FrameView(Reply):
    """What a reload would lose of one document."""

    frame: str
    fields: list[FieldValue]
    scrolls: list[tuple[str, float, float]]
    focus: str


class TabView(Reply):
    frames: list[FrameView] = []
    left_out: list[str] = Field([], description="What could not be kept, each in words.")


class TabState(Reply):
    url: str
    id: str | None = None
    posted: bool = Field(False, description="Whether its page is the answer to a POST.")
    view: TabView | None = Field(None, description="Only in a state from which the session itself may wake.")
    session: dict[str, Items] = Field({}, description="sessionStorage, by origin.")


class _State(Reply):
    format: Literal[1] = 1
    cookies: list[dict[str, Any]] = Field([], description="As CDP's Network.CookieParam.")
    session: dict[str, Items] = Field({}, description="For each origin, the sessionStorage that was written last.")
    tabs: list[TabState] = Field([], max_length=1000, description="The active one is last.")
    viewport: dict[str, int] | None = None
    restrictions: Restrictions = []
    whole: bool = Field(True, description="False if some storage could not be read, and may be out of date.")


class BrowserState(_State):
    origins: dict[str, OriginState] = Field({}, max_length=MAX_ORIGINS)
    hidden: list[Secret] = Field([], repr=False, description="What a session that starts from it must hide.")


class HiddenValues(Reply):
    """All that a session has come to hide, oldest first. It holds for every one of the session's states."""

    secrets: list[Secret] = Field(repr=False)


class StateManifest(_State):
    """A state as it is recorded. Each origin is sealed apart, so that a step repeats only what it changed."""

    parts: dict[str, str] = Field({}, max_length=MAX_ORIGINS, description="The name of each origin's `OriginState`.")


def state_too_large() -> Exception:
    return TOO_LARGE(f"Cookies and storage may take {MAX_STATE_BYTES // 2**20} MiB in all.")


def deflate_state(state: BaseModel) -> bytes:
    plain = state.model_dump_json().encode()
    if len(plain) > MAX_STATE_BYTES:
        raise state_too_large()
    return zlib.compress(plain, 1)


def inflate_state(model: type[M], deflated: bytes) -> M:
    inflater = zlib.decompressobj()
    plain = inflater.decompress(deflated, MAX_STATE_BYTES)
    if not inflater.eof:
        raise state_too_large()
    return model.model_validate_json(plain)


def seal_state(session_key: bytes, state: BaseModel) -> bytes:
    return seal(session_key, type(state).__name__, deflate_state(state))


def unseal_state(session_key: bytes, model: type[M], sealed: bytes) -> M:
    return inflate_state(model, unseal(session_key, model.__name__, sealed))
