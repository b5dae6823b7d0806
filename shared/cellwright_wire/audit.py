"""The audit log."""

from datetime import datetime

from pydantic import Field, JsonValue

from cellwright_wire.base import Name, Reply
from cellwright_wire.periods import Period


class AuditQuery(Period):
    action: Name | None = Field(None, description="One action, such as key.revoked, or a whole kind, such as key.")
    actor_id: Name | None = None
    subject: Name | None = None
    q: Name | None = Field(None, description="Words that must all be somewhere in the entry, in any letter case.")


class AuditPageQuery(AuditQuery):
    cursor: str | None = None
    limit: int = Field(50, ge=1, le=1000)


class AuditEntry(Reply):
    id: str
    at: datetime
    actor_id: str = Field(description="A key's id, a person's id, `operator` or `system`.")
    actor_name: str
    action: str
    subject: str | None
    details: dict[str, JsonValue]
