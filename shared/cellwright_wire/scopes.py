"""What a key or a role may do."""

from enum import StrEnum
from typing import Literal


class Scope(StrEnum):
    SESSIONS_READ = "sessions:read"
    SESSIONS_WRITE = "sessions:write"
    SESSIONS_CDP = "sessions:cdp"
    SESSIONS_CONTROL = "sessions:control"
    PROFILES_USE = "profiles:use"
    PROFILES_EXPORT = "profiles:export"
    CREDENTIALS_USE = "credentials:use"
    CREDENTIALS_MANAGE = "credentials:manage"
    EXTENSIONS_MANAGE = "extensions:manage"
    APPROVALS_DECIDE = "approvals:decide"
    ROUTINES_WRITE = "routines:write"
    USAGE_READ = "usage:read"
    TEAM_READ = "team:read"
    AUDIT_READ = "audit:read"
    WEBHOOKS_MANAGE = "webhooks:manage"
    KEYS_MANAGE = "keys:manage"
    WORKSPACE_MANAGE = "workspace:manage"
    BILLING_MANAGE = "billing:manage"


ALL_SCOPES = frozenset(Scope)
AGENT_SCOPES = frozenset(
    {
        Scope.SESSIONS_READ,
        Scope.SESSIONS_WRITE,
        Scope.SESSIONS_CDP,
        Scope.PROFILES_USE,
        Scope.CREDENTIALS_USE,
        Scope.ROUTINES_WRITE,
        Scope.USAGE_READ,
    }
)

Role = Literal["owner", "admin", "member", "viewer"]
ROLE_SCOPES: dict[Role, frozenset[Scope]] = {
    "owner": ALL_SCOPES,
    "admin": ALL_SCOPES - {Scope.BILLING_MANAGE},
    "member": AGENT_SCOPES | {Scope.SESSIONS_CONTROL, Scope.APPROVALS_DECIDE, Scope.KEYS_MANAGE, Scope.TEAM_READ},
    "viewer": frozenset({Scope.SESSIONS_READ, Scope.USAGE_READ, Scope.TEAM_READ}),
}
