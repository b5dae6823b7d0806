"""Profiles, and Playwright's `storage_state` file, by which they come in and go out."""

from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel

from cellwright_wire.base import Name, Printable, Reply, Request
from cellwright_wire.errors import ErrorCode
from cellwright_wire.hosts import normalize_host

PROFILE_IN_USE = ErrorCode("profile_in_use", 409)

MAX_ORIGINS = 1000


class ProfileOptions(Request):
    name: Name


class Profile(Reply):
    id: str
    name: str
    size: int = Field(description="Bytes in storage. 0 until it is first saved.")
    sites: list[str] = Field(description="Up to 100 of the hosts that it has cookies or storage for.")
    restrictions: list[str]
    held_by: str | None = Field(description="The live session that will save to it.")
    created_at: datetime
    saved_at: datetime | None


class ImportedProfile(Profile):
    left_out: list[str] = Field([], description="What the file has that a profile cannot hold.")


def _origin(text: str) -> str:
    parts = urlsplit(text.strip())
    default_port = {"http": 80, "https": 443}.get(parts.scheme)
    if default_port is None:
        raise ValueError("not an origin, such as https://example.com")
    host = normalize_host(parts.hostname or "")
    port = "" if parts.port in (None, default_port) else f":{parts.port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def _domain(text: str) -> str:
    name = text.strip()
    host = normalize_host(name.removeprefix("."))
    return f"[{host}]" if ":" in host else "." * name.startswith(".") + host


def _same_site(value: Any) -> Any:
    """Also takes the words of Chromium's extension API, which cookie exporters write."""
    if not isinstance(value, str):
        return value
    word = value.strip().capitalize()
    return {"No_restriction": "None", "Unspecified": None}.get(word, word)


class _PlaywrightModel(Request):
    model_config = ConfigDict(alias_generator=to_camel)


class Cookie(_PlaywrightModel):
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4096, pattern=r"^[^;=]*$"), Printable]
    value: Annotated[str, StringConstraints(strip_whitespace=True, max_length=4096, pattern=r"^[^;]*$"), Printable]
    domain: Annotated[str, AfterValidator(_domain)]
    path: Annotated[str, StringConstraints(max_length=1024, pattern=r"^/"), Printable] = "/"
    expires: float = Field(-1, ge=-1, le=253_402_300_799, description="Unix time in seconds. -1 for a session cookie.")
    http_only: bool = False
    secure: bool = False
    same_site: Annotated[Literal["Strict", "Lax", "None"] | None, BeforeValidator(_same_site)] = None
    partition_key: Annotated[str, AfterValidator(_origin)] | None = None
    cross_site_ancestor: bool | None = Field(None, alias="_crHasCrossSiteAncestor")


class Item(_PlaywrightModel):
    # Not `str`, which refuses half a surrogate pair. Pages that compress into localStorage write those.
    name: Any
    value: Any


class Index(_PlaywrightModel):
    name: str
    key_path: str | None = None
    key_path_array: list[str] | None = None
    multi_entry: bool = False
    unique: bool = False


class Store(_PlaywrightModel):
    name: str
    auto_increment: bool = False
    key_path: str | None = None
    key_path_array: list[str] | None = None
    indexes: list[Index] = []
    records: list[dict[Literal["key", "keyEncoded", "value", "valueEncoded"], Any]] = []


class IndexedDatabase(_PlaywrightModel):
    name: str
    version: int = Field(ge=1, lt=2**53)
    stores: list[Store] = []


class OriginStorage(_PlaywrightModel):
    origin: Annotated[str, AfterValidator(_origin)]
    local_storage: list[Item] = []
    session_storage: list[Item] = Field([], description="Our own addition, which Playwright ignores.")
    indexed_db: list[IndexedDatabase] = Field([], alias="indexedDB")
    opfs: list[Any] = Field([], description="Playwright's, and left out of an import.")


class StorageState(_PlaywrightModel):
    cookies: list[Cookie] = Field([], max_length=10_000)
    origins: list[OriginStorage] = Field([], max_length=MAX_ORIGINS)
    credentials: list[Any] = Field([], description="Playwright's passkeys, which are left out of an import.")
