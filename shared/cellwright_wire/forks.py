"""Starting a session from another's state."""

from typing import Self

from pydantic import Field, JsonValue, model_validator

from cellwright_wire.base import Name, Request, Url
from cellwright_wire.policy import Policy
from cellwright_wire.sessions import Region, SessionOptions, Tier


class ForkOptions(Request):
    """What is not given is as in the original."""

    seq: int | None = Field(None, ge=1, le=2**31 - 1, description="The step to start from. Default: the newest state.")
    url: Url | None = Field(None, description="A URL to open in place of the original session's tabs.")
    policy: Policy = Field(
        default_factory=Policy, description="A policy, which can only tighten that of the original session."
    )
    tier: Tier | None = None
    region: Region | None = None
    metadata: dict[Name, JsonValue] | None = None

    @model_validator(mode="after")
    def _bound_metadata(self) -> Self:
        SessionOptions(metadata=self.metadata or {})
        return self
