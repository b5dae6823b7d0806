"""What a node and the plane say to each other in the middle of a batch: about a vault fill, or a held action.

A node that reaches `fill_credential` answers 202 with a `FillQuestion`, and keeps the batch waiting. The plane posts
a `FillAnswer`, and the reply to that is the step, or the next question.
"""

from datetime import datetime
from typing import Literal

from pydantic import Field

from cellwright_wire.approvals import Proposal
from cellwright_wire.base import Reply
from cellwright_wire.credentials import Kind
from cellwright_wire.ids import ID_PATTERN
from cellwright_wire.results import ActionFailure

CALLER_HEADER = "Cellwright-Caller"
"""On a batch or a snapshot: the id of the key that sent it."""
UNREVIEWED_HEADER = "Cellwright-Unreviewed"
"""On a batch that the approvals policy does not apply to."""
MAY_HAVE_RUN_HEADER = "Cellwright-May-Have-Run"
"""The batch was sent to a host that was lost, so the journal may not know that it began."""
STORED_HEADER = "Cellwright-Stored"
"""On a batch whose reply the plane keeps in part, which must then hold no typed password."""
HOLDS_HEADER = "Cellwright-Holds"
"""On a step: the ids of the holds that have begun or ended without the plane's knowing."""


class Secret(Reply):
    """A value that a session's pages may know, and that its node must therefore hide."""

    value: str = Field(repr=False)
    origins: list[str]
    kind: Kind


class Parameters(Reply):
    """A run's sensitive values, in each spelling that its steps may give them."""

    values: list[str] = Field(repr=False)


class FillQuestion(Reply):
    id: str = Field(pattern=ID_PATTERN)
    credential: str
    field: str
    origin: str = Field(description="Of the document that the target is in.")
    is_password_input: bool
    ran_scripts: bool
    needs_approval: bool = Field(description="By the session's policy.")


class Grant(Reply):
    credential_id: str
    secret: Secret
    allow_scripts: bool


class FillAnswer(Reply):
    """Exactly one of `grant`, `hold` and `refusal` is set."""

    grant: Grant | None = None
    hold: str | None = Field(None, description="Why a person must approve it first.")
    refusal: ActionFailure | None = None
    ask_again_in_s: float | None = Field(None, description="With a refusal that waiting this long may cure.")


class Hold(Reply):
    id: str = Field(pattern=ID_PATTERN)
    key_id: str
    status: Literal["pending", "approved", "ended"]
    why_ended: str | None = None
    proposal: Proposal
    screenshot: str | None = Field(None, max_length=8 * 2**20, description="A JPEG in base64, until it is queued.")


class Queued(Reply):
    expires_at: datetime
