"""The consent that a person gives to an MCP client which signs in by OAuth."""

from pydantic import Field

from cellwright_wire.base import Reply, Request
from cellwright_wire.policy import Policy
from cellwright_wire.scopes import Scope

GRANTABLE_SCOPES = (
    Scope.SESSIONS_READ,
    Scope.SESSIONS_WRITE,
    Scope.ROUTINES_WRITE,
    Scope.PROFILES_USE,
    Scope.CREDENTIALS_USE,
)
"""Those that the tools use. No client gets another, such as the one that decides approvals."""


class AuthorizationQuery(Request):
    query: str = Field(max_length=16_000, description="The query string that the client sent the person with.")


class ConsentPrompt(Reply):
    client_name: str = Field(description="What the client calls itself, which nobody has checked.")
    client_host: str | None = Field(description="The host that publishes its metadata document, if it has one.")
    redirect_host: str = Field(description="Where the access goes.")
    is_local: bool = Field(description="Whether that is the person's own computer, where any program could ask.")
    scopes: list[Scope]
    problem: str | None = Field(description="Why the request cannot be allowed.")
    refusal_url: str = Field(description="Where to send the person if it is not allowed.")


class Consent(AuthorizationQuery):
    scopes: list[Scope] = Field(min_length=1, max_length=100)
    policy: Policy = Field(default_factory=Policy)


class ConsentGiven(Reply):
    redirect_url: str = Field(repr=False, description="Where to send the person. It holds the code.")
