"""Workspaces, their members and invitations."""

from datetime import datetime

from pydantic import Field

from cellwright_wire.accounts import Email
from cellwright_wire.base import Name, Reply, Request
from cellwright_wire.changes import Changes
from cellwright_wire.errors import ErrorCode
from cellwright_wire.policy import Policy
from cellwright_wire.scopes import Role

LAST_OWNER = ErrorCode("last_owner", 409)


class WorkspaceOptions(Request):
    name: Name


class WorkspaceChanges(Changes):
    name: Name | None = None
    policy: Policy | None = Field(None, description="Replaces the whole policy, for sessions created from now on.")


class WorkspaceInfo(Reply):
    id: str
    name: str
    policy: Policy
    created_at: datetime


class Member(Reply):
    id: str = Field(description="The person's id.")
    email: str
    name: str
    role: Role
    joined_at: datetime


class RoleChange(Changes):
    role: Role


class InvitationOptions(Request):
    email: Email
    role: Role = "member"


class Invitation(Reply):
    id: str
    email: str
    role: Role
    invited_by: str
    created_at: datetime
    expires_at: datetime


class InvitationPreview(Reply):
    email: str
    role: Role
    workspace_id: str
    workspace_name: str
    has_account: bool
