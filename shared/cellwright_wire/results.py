"""The step that answers a batch of actions, and the codes with which an action fails."""

from typing import Literal

from pydantic import Field, JsonValue

from cellwright_wire.base import Reply
from cellwright_wire.errors import ErrorCode
from cellwright_wire.waking import WakeNews

STALE_REF = ErrorCode("stale_ref", 409)
COVERED = ErrorCode("covered", 409)
AMBIGUOUS = ErrorCode("ambiguous", 409)
DISABLED = ErrorCode("disabled", 409)
TIMEOUT = ErrorCode("timeout", 422)
DIALOG_OPEN = ErrorCode("dialog_open", 409)
NAVIGATION_FAILED = ErrorCode("navigation_failed", 422)
ACTION_LIMIT = ErrorCode("action_limit", 403)
OUTCOME_UNKNOWN = ErrorCode("outcome_unknown", 409)
NOT_VISIBLE = ErrorCode("not_visible", 409)
WRONG_ELEMENT = ErrorCode("wrong_element", 409)
INVALID_VALUE = ErrorCode("invalid_value", 422)
NO_EFFECT = ErrorCode("no_effect", 409)
SCRIPT_ERROR = ErrorCode("script_error", 422)
TAB_CLOSED = ErrorCode("tab_closed", 409)
TAB_CRASHED = ErrorCode("tab_crashed", 409)
PAGE_LIMIT = ErrorCode("page_limit", 403)
BROWSER_ERROR = ErrorCode("browser_error", 422)
DOWNLOAD_FAILED = ErrorCode("download_failed", 422)


class ActionFailure(Reply):
    code: str
    message: str


class ActionResult(Reply):
    ok: bool
    seq: int
    value: JsonValue = None
    error: ActionFailure | None = None


class Tab(Reply):
    id: str
    url: str
    title: str
    active: bool
    opener: str | None = None


class Dialog(Reply):
    type: str
    message: str
    default_text: str = ""


class Challenge(Reply):
    scheme: str = Field(description="basic or digest.")
    realm: str
    origin: str


class File(Reply):
    id: str
    name: str
    size: int
    status: Literal["in_progress", "complete", "failed"]
    kind: Literal["upload", "download"]
    error: str | None = Field(None, description="Why it failed.")


class HeldAction(Reply):
    id: str


class Step(WakeNews):
    ok: bool
    results: list[ActionResult]
    url: str = ""
    title: str = ""
    settled: bool = True
    snapshot: str | None = None
    screenshot: str | None = Field(None, description="A JPEG of the viewport, in base64.")
    tabs: list[Tab] = []
    downloads: list[File] = []
    dialog: Dialog | None = None
    challenge: Challenge | None = Field(None, description="The HTTP sign-in that the page asks for.")
    approval: HeldAction | None = None
    console_errors: int = 0
    network_errors: int = 0
    person_acted: bool = Field(False, description="Whether a person has had control since the last step.")
    blocked: list[str] = Field([], description="What the session's policy has refused since the last step, and why.")

    @property
    def failure(self) -> ActionFailure | None:
        return self.results[-1].error if self.results else None
