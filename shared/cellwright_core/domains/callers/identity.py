"""Who is asking, or who acted. Every domain takes one of these, and none is stored here."""

from dataclasses import dataclass
from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from cellwright_core.infra.database.schema import now
from cellwright_wire.errors import FORBIDDEN, UNAUTHORIZED, ForbiddenError
from cellwright_wire.scopes import Scope


@dataclass(frozen=True)
class Actor:
    """Who acted, where there is no `Caller`. By default, the platform itself."""

    workspace_id: str
    id: str = "system"
    name: str = "Cellwright"


def the_operator(workspace_id: str) -> Actor:
    return Actor(workspace_id, "operator", "The operator")


class MissingScopeError(ForbiddenError):
    """Its reply names the scope, as RFC 6750 has it."""

    def __init__(self, scope: Scope, detail: str) -> None:
        super().__init__(FORBIDDEN.name, detail, FORBIDDEN.status)
        self._scope = scope

    def headers(self) -> dict[str, str]:
        return {"WWW-Authenticate": f'Bearer error="insufficient_scope", scope="{self._scope}"'}


class Caller(BaseModel):
    """Who is asking: the record of their key, as Redis caches it."""

    model_config = ConfigDict(frozen=True)

    key_id: str
    workspace_id: str
    scopes: frozenset[Scope]
    digest: str = Field(repr=False)
    expires_at: datetime | None
    revoked_at: datetime | None
    name: str = ""
    user_id: str | None = None
    root_id: str | None = None
    web_session_id: str | None = None
    max_requests_per_s: int | None = None

    @property
    def actor_id(self) -> str:
        """The person, if this is a web session, or else the key."""
        return self.user_id if self.web_session_id and self.user_id else self.key_id

    @property
    def family(self) -> str:
        """The same for a key and every key made from it, since whoever holds the first can hold them all.

        A person is a family alone, apart from the keys that they made.
        """
        return self.root_id or self.actor_id

    def require(self, scope: Scope) -> None:
        if scope not in self.scopes:
            if self.web_session_id:
                raise FORBIDDEN(f"Your role in this workspace lacks the {scope} scope. Ask one of its owners.")
            raise MissingScopeError(scope, f"This key lacks the {scope} scope. Use one that has it.")

    def require_in_force(self) -> None:
        if self.revoked_at is not None:
            raise UNAUTHORIZED("This key was revoked.")
        if self.expires_at is not None and self.expires_at <= now():
            raise UNAUTHORIZED("This key has expired.")
