"""An agent's request for a person's help. It gives nobody control: a person takes over with rights of their own."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from cellwright_wire.base import Printable, Reply, Request

Message = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000), Printable]
HelpStatus = Literal["pending", "done", "declined", "replaced", "expired", "session_closed"]


class HelpOptions(Request):
    message: Message = Field(description="What to ask, such as: Enter the code sent to your phone.")
    expires_in_s: int = Field(
        900, ge=1, le=86_400, description="How long the request stays open. The session is not idle meanwhile."
    )


class HelpAnswer(Request):
    status: Literal["done", "declined"] = "done"
    note: Message | None = Field(None, description="For the agent.")


class HelpRequest(Reply):
    id: str
    session_id: str
    message: str
    status: HelpStatus = Field(description="It is `done` once a person has handed back, or has answered so.")
    asked_by_name: str
    created_at: datetime
    expires_at: datetime
    note: str | None = Field(None, description="The person's words.")
