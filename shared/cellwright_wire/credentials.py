"""The vault's credentials. Their values go in, and no reply ever holds one."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints

from cellwright_wire.base import Name, Printable, Reply, Request
from cellwright_wire.changes import Changes
from cellwright_wire.errors import ErrorCode
from cellwright_wire.hosts import normalize_host, normalize_url
from cellwright_wire.ids import ID_PATTERN

ORIGIN_NOT_ALLOWED = ErrorCode("origin_not_allowed", 403)
CODE_NOT_READY = ErrorCode("code_not_ready", 409)
SCRIPTS_CONFLICT = ErrorCode("scripts_conflict", 409)
SECRET_PROTECTED = ErrorCode("secret_protected", 403)

MAX_FIELDS = 20

# A session's restrictions.
RAN_SCRIPTS = "scripts"
USED_VAULT = "vault"
HOLDS = "credential:"
"""Followed by the id of a credential whose values the session's pages may know."""

Kind = Literal["plain", "password", "totp", "secret", "parameter"]
"""A `parameter` is not the vault's: it is a sensitive value that a caller gave to a routine's run."""


def kind_of(field: str) -> Kind:
    """A plain field is not hidden once it is filled, since sites greet their users by it."""
    if field in ("username", "email"):
        return "plain"
    return "totp" if field == "totp" else "password" if "password" in field else "secret"


def normalize_origin(text: str) -> str:
    """As a browser writes it. The address of a sign-in page means its origin, and `*.` any host below."""
    bare, wildcards = re.subn(r"^(\w+://)?\*\.", r"\1", text.strip())
    parts = urlsplit(normalize_url(bare))
    if not parts.hostname or "@" in parts.netloc:
        raise ValueError("an origin looks like https://example.com")
    host = normalize_host(parts.hostname)
    if wildcards and "." not in host and host != "localhost":
        raise ValueError(f"*.{host} would cover sites of many owners")
    port = "" if parts.port in (None, 443 if parts.scheme == "https" else 80) else f":{parts.port}"
    return f"{parts.scheme}://{'*.' * wildcards}{f'[{host}]' if ':' in host else host}{port}"


def allows(origins: Iterable[str], origin: str) -> bool:
    """Scheme, host and port must all agree."""
    patterns = (re.escape(allowed).replace(r"\*\.", r"(?:[a-z0-9_-]+\.)+") for allowed in origins)
    return any(re.fullmatch(pattern, origin) for pattern in patterns)


Origin = Annotated[str, StringConstraints(max_length=2000), AfterValidator(normalize_origin)]
FieldName = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=50), Printable
]
# A value that was pasted or piped in often ends in a line break, which no field can hold.
Value = Annotated[
    str,
    AfterValidator(lambda value: value.strip("\r\n")),
    StringConstraints(min_length=1, max_length=2000),
    Printable,
]
KeyId = Annotated[str, StringConstraints(pattern=ID_PATTERN)]


class CredentialOptions(Request):
    name: Name
    origins: list[Origin] = Field(min_length=1, max_length=100, description="The origins on which it may be filled.")
    fields: dict[FieldName, Value] = Field(
        min_length=1,
        max_length=MAX_FIELDS,
        repr=False,
        description="Such as username, password and totp, which is an otpauth:// link or a base32 key.",
    )
    require_approval: bool = False
    allow_scripts: bool = Field(False, description="Fill it in sessions that run scripts, which can then read it.")
    key_ids: list[KeyId] = Field([], max_length=100, description="The only keys that may use it. Empty means any.")


class CredentialChanges(Changes):
    name: Name | None = None
    origins: list[Origin] | None = Field(None, min_length=1, max_length=100)
    fields: dict[FieldName, Value | None] = Field(
        {}, max_length=MAX_FIELDS, repr=False, description="Null removes a field. Those left out stay as they are."
    )
    require_approval: bool | None = None
    allow_scripts: bool | None = None
    key_ids: list[KeyId] | None = Field(None, max_length=100)


class Credential(Reply):
    id: str
    name: str
    origins: list[str]
    fields: list[str] = Field(description="Their names.")
    require_approval: bool
    allow_scripts: bool
    key_ids: list[str]
    created_at: datetime
    updated_at: datetime
    last_used_at: datetime | None = None
