"""Actions that are held until a person decides."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, JsonValue, StringConstraints

from cellwright_wire.base import Listing, Name, Printable, Reply, Request
from cellwright_wire.errors import ErrorCode
from cellwright_wire.results import Step

APPROVAL_REQUIRED = ErrorCode("approval_required", 403)
APPROVAL_VOID = ErrorCode("approval_void", 409)
APPROVAL_CLOSED = ErrorCode("approval_closed", 409)
OWN_APPROVAL = ErrorCode("own_approval", 403)
TOO_MANY_APPROVALS = ErrorCode("too_many_approvals", 409)

MAX_WAIT_S = 55

ApprovalStatus = Literal["pending", "approved", "denied", "expired", "void"]


class Proposal(Reply):
    """What the reviewer is shown. Much of it is a page's own text, so show it as text."""

    summary: str = Field(description='One line, such as: Click button "Pay now".')
    reason: str = Field(description="Why the action was held.")
    action: dict[str, JsonValue]
    target: dict[str, JsonValue] | None = Field(None, description="Its role, name, origin and surroundings.")
    form: list[list[str]] = Field([], description="The label and the value of each field in the target's form.")
    nearby: str = Field("", description="The page's words around the target.")
    amounts: list[str] = Field([], description="The first sums of money on the page.")
    url: str
    title: str


class Approval(Proposal):
    id: str
    session_id: str
    status: ApprovalStatus
    raised_by: str = Field(description="The id of a key or of a person.")
    raised_by_name: str
    has_screenshot: bool
    created_at: datetime
    expires_at: datetime
    decided_at: datetime | None = Field(None, description="When it stopped being pending.")
    decided_by: str | None = None
    decided_by_name: str | None = None
    note: str | None = Field(None, description="The reviewer's words, or why it is void.")
    failure: str | None = Field(None, description="The error's code, if it was approved and its action then failed.")
    step: Step | None = Field(None, description="What the action did once approved. Lists leave it out.")


class Approvals(Listing[Approval]):
    version: str = Field(description="Pass it as `seen`, with `wait_s`, to wait until this list changes.")


class Patience(Request):
    wait_s: float = Field(0, ge=0, le=MAX_WAIT_S, description="How long to wait for a change before answering.")


class ApprovalQuery(Patience):
    status: ApprovalStatus | None = None
    session_id: Name | None = None
    seen: Name | None = None
    cursor: Name | None = None
    limit: int = Field(50, ge=1, le=1000)


class Decision(Request):
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000), Printable] | None = None
