"""API keys."""

from datetime import datetime

from pydantic import AwareDatetime, Field

from cellwright_wire.base import Name, Reply, Request
from cellwright_wire.policy import Policy
from cellwright_wire.scopes import AGENT_SCOPES, Scope


class KeyOptions(Request):
    name: Name
    scopes: list[Scope] = Field(sorted(AGENT_SCOPES), min_length=1, max_length=100)
    policy: Policy = Field(default_factory=Policy)
    expires_at: AwareDatetime | None = None
    max_requests_per_s: int | None = Field(
        None, ge=1, le=1_000_000, description="A rate limit for this key. It can only lower the server's."
    )


class ApiKey(Reply):
    id: str
    name: str
    scopes: list[str]
    policy: Policy
    max_requests_per_s: int | None = None
    made_by: str | None = Field(None, description="The id of a key or of a person. Empty if the operator made it.")
    made_by_name: str | None = Field(None, description="The address of the person who made it. Only lists give it.")
    granted_to: str | None = Field(None, description="The host of the MCP client, if it signed in by OAuth.")
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None = None


class NewApiKey(ApiKey):
    key: str = Field(repr=False, description="Shown this once.")
