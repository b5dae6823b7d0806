"""People's accounts and their web sessions."""

import re
import unicodedata
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from cellwright_wire.audit import AuditEntry
from cellwright_wire.base import Name, Reply, Request
from cellwright_wire.errors import ErrorCode
from cellwright_wire.hosts import normalize_host
from cellwright_wire.keys import ApiKey
from cellwright_wire.scopes import Role

SIGNUP_CLOSED = ErrorCode("signup_closed", 403)
WRONG_PASSWORD = ErrorCode("wrong_password", 403)
LINK_NOT_VALID = ErrorCode("link_not_valid", 400)
MAIL_NOT_SENT = ErrorCode("mail_not_sent", 424)
CSRF_FAILED = ErrorCode("csrf_failed", 403)

SESSION_COOKIE = "cellwright_session"
CSRF_HEADER = "Cellwright-CSRF"
WORKSPACE_HEADER = "Cellwright-Workspace"
MIN_PASSWORD_CHARS = 10

_MAILBOX = re.compile(r"[\w!#$%&'*+/=^`{|}~-]+(?:\.[\w!#$%&'*+/=^`{|}~-]+)*")


def _email(text: str) -> str:
    mailbox, _, host = unicodedata.normalize("NFC", text).lower().rpartition("@")
    if not _MAILBOX.fullmatch(mailbox) or ":" in host:
        raise ValueError("not an email address")
    return f"{mailbox}@{normalize_host(host)}"


Email = Annotated[str, StringConstraints(strip_whitespace=True, max_length=254), AfterValidator(_email)]
Password = Annotated[str, StringConstraints(max_length=1024)]
NewPassword = Annotated[str, StringConstraints(min_length=MIN_PASSWORD_CHARS, max_length=1024)]


class AuthOptions(Reply):
    signup_open: bool
    sends_mail: bool = Field(description="Whether the server sends mail. If not, it prints links in its output.")


class EmailRequest(Request):
    email: Email


class LinkSent(Reply):
    """The same whether or not the address has an account."""

    email: str


class SignIn(Request):
    email: Email
    password: Password = Field(repr=False)


class LinkToken(Request):
    token: Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)] = Field(repr=False)


class LinkCheck(LinkToken):
    purpose: Literal["verify", "reset"]


class PasswordReset(LinkToken):
    password: NewPassword = Field(repr=False)


class Verification(PasswordReset):
    name: Name | None = None
    workspace_name: Name = "My workspace"


class Acceptance(LinkToken):
    """Someone with no account chooses a password here. Someone who has one signs in first."""

    name: Name | None = None
    password: NewPassword | None = Field(None, repr=False)


class PasswordProof(Request):
    current_password: Password = Field(
        "", repr=False, description="The current password. It is needed if the account has one."
    )


class PasswordChange(PasswordProof):
    password: NewPassword = Field(repr=False)


class AccountChanges(Request):
    name: Name


class User(Reply):
    id: str
    email: str
    name: str
    operator: bool
    has_password: bool
    created_at: datetime


class Membership(Reply):
    id: str = Field(description=f"The workspace's id, for the {WORKSPACE_HEADER} header.")
    name: str
    role: Role
    scopes: list[str]


class Account(Reply):
    user: User
    workspaces: list[Membership]
    may_create_workspace: bool
    last_owner_of: list[str] = Field(description="The ids of the workspaces that this person cannot leave.")
    csrf_token: str = Field(description=f"Send it as {CSRF_HEADER} with every request but a GET.")


class WebSession(Reply):
    id: str
    current: bool
    user_agent: str
    address: str
    created_at: datetime
    expires_at: datetime


class AccountExport(Reply):
    format: int = 1
    user: User
    workspaces: list[Membership]
    web_sessions: list[WebSession]
    keys: list[ApiKey]
    audit: list[AuditEntry]
