"""Sessions: how one is asked for, and how it is described."""

import json
import re
from datetime import datetime
from enum import StrEnum
from functools import cache
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit
from zoneinfo import available_timezones

from pydantic import AfterValidator, Field, JsonValue, StringConstraints, field_validator, model_validator

from cellwright_wire.base import Name, Printable, Reply, Request, Url
from cellwright_wire.devices import PRESETS, ColorScheme, Device, Geolocation
from cellwright_wire.errors import ErrorCode
from cellwright_wire.extensions import BrowserKind, ExtensionIds
from cellwright_wire.hosts import normalize_host
from cellwright_wire.periods import Period
from cellwright_wire.policy import MAX_DURATION_S, Policy

SESSION_CLOSED = ErrorCode("session_closed", 410)
CONCURRENCY_LIMIT = ErrorCode("concurrency_limit", 429, retry_after=2)
NO_CAPACITY = ErrorCode("no_capacity", 503, retry_after=2)
NODE_UNAVAILABLE = ErrorCode("node_unavailable", 503, retry_after=1)
SESSION_SLEEPING = ErrorCode("session_sleeping", 409)
SESSION_BUSY = ErrorCode("session_busy", 409)
CDP_NOT_ALLOWED = ErrorCode("cdp_not_allowed", 403)

DEFAULT_TICKET_TTL_S = 600
MAX_METADATA_BYTES = 8192
MAX_SLEEP_DAYS = 30

Tier = Literal["isolated", "shared"]
Status = Literal["running", "sleeping", "closing", "closed"]
OnIdle = Literal["close", "sleep"]
Region = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^[A-Za-z0-9-]{1,40}$")]


class EndReason(StrEnum):
    CLOSED = "closed"
    IDLE_TIMEOUT = "idle_timeout"
    MAX_DURATION = "max_duration"
    BROWSER_CRASHED = "browser_crashed"
    NODE_LOST = "node_lost"
    OPEN_FAILED = "open_failed"
    DISK_LIMIT = "disk_limit"
    PLAN_LIMIT = "plan_limit"
    SHUTDOWN = "shutdown"
    SLEEP_LIMIT = "sleep_limit"


FAILED_ENDS = (EndReason.BROWSER_CRASHED, EndReason.NODE_LOST, EndReason.OPEN_FAILED, EndReason.DISK_LIMIT)


@cache
def _zones() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones() - {"localtime", "Factory"}}


def _timezone(text: str) -> str:
    zone = _zones().get(text.strip().lower().replace(" ", "_"))
    if zone is None:
        raise ValueError("not an IANA time zone, such as Europe/Paris")
    return zone


def _locale(text: str) -> str:
    match = re.fullmatch(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?:\.utf-?8)?", text.strip().lower())
    if match is None:
        raise ValueError("not a language tag, such as fr-FR")
    language, script, region = match.groups("")
    return "-".join(filter(None, [language, script.title(), region.upper()]))


Timezone = Annotated[str, AfterValidator(_timezone)]
Locale = Annotated[str, AfterValidator(_locale)]


class Viewport(Request):
    width: int = Field(1280, ge=100, le=7680)
    height: int = Field(720, ge=100, le=4320)


class ProfileUse(Request):
    """The name alone also serves."""

    name: Name
    save: bool = True

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value


class Proxy(Request):
    """The caller's own upstream proxy. A string such as `socks5://user:password@host:1080` also serves."""

    server: str = Field(max_length=300, description="http://HOST:PORT or socks5://HOST:PORT")
    username: Annotated[str, StringConstraints(max_length=255), Printable] | None = None
    password: Annotated[str, StringConstraints(max_length=255), Printable] | None = Field(None, repr=False)

    @model_validator(mode="before")
    @classmethod
    def _split_url(cls, value: Any) -> Any:
        fields = {"server": value} if isinstance(value, str) else value
        if not isinstance(fields, dict) or not isinstance(fields.get("server"), str):
            return fields
        text = fields["server"].strip()
        try:
            parts = urlsplit(text if "://" in text else f"http://{text}")
            host, port = normalize_host(parts.hostname or ""), parts.port
        except ValueError:  # Its message could quote a part of the password.
            raise ValueError("not a proxy address; percent-encode any / ? # in its password") from None
        scheme = {"http": "http", "socks5": "socks5", "socks5h": "socks5"}.get(parts.scheme)
        if scheme is None or port is None:
            raise ValueError("a proxy is http://HOST:PORT or socks5://HOST:PORT")
        login = {"username": parts.username, "password": parts.password}
        server = f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"
        return fields | {name: unquote(part) for name, part in login.items() if part} | {"server": server}


class BrowserOptions(Request):
    """How the browser presents itself and what it may reach."""

    viewport: Viewport = Field(default_factory=Viewport)
    locale: Locale | None = None
    timezone: Timezone | None = None
    user_agent: Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000), Printable] | None = None
    device: Device | None = Field(None, description="Gives the viewport, the user agent and touch their defaults.")
    touch: bool | None = None
    geolocation: Geolocation | None = None
    color_scheme: ColorScheme | None = None
    ignore_https_errors: bool = False
    proxy: Proxy | None = None
    profile: ProfileUse | None = None
    policy: Policy = Field(default_factory=Policy)
    region: Region | None = None
    metadata: dict[Name, JsonValue] = Field({}, max_length=64)

    @property
    def has_touch(self) -> bool:
        return self.device is not None if self.touch is None else self.touch

    @model_validator(mode="after")
    def _size_of_device(self) -> Self:
        if self.device and "viewport" not in self.model_fields_set:
            self.viewport = Viewport(width=PRESETS[self.device].width, height=PRESETS[self.device].height)
        return self

    @field_validator("metadata")
    @classmethod
    def _bound_metadata(cls, metadata: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if len(json.dumps(metadata, ensure_ascii=False, allow_nan=False).encode()) > MAX_METADATA_BYTES:
            raise ValueError(f"at most {MAX_METADATA_BYTES} bytes as JSON")
        return metadata


class SessionOptions(BrowserOptions):
    url: Url | None = None
    tier: Tier = "isolated"
    browser: BrowserKind | None = Field(None, description="Default: full with extensions, and else shell.")
    extensions: ExtensionIds = []
    record: bool = True
    close_on_disconnect: bool = Field(False, description="Close the session when its last CDP client leaves.")
    on_idle: OnIdle = Field("close", description="What happens when `policy.idle_timeout_s` passes with no call.")
    durable: bool = Field(False, description="Keep a copy off its node, so that it sleeps if that is lost.")
    ticket_ttl_s: int = Field(DEFAULT_TICKET_TTL_S, ge=1, le=MAX_DURATION_S)

    @property
    def browser_kind(self) -> BrowserKind:
        return self.browser or ("full" if self.extensions else "shell")

    @property
    def saves_profile(self) -> bool:
        return self.profile is not None and self.profile.save


class SessionFilter(Period):
    """Its period bounds when a session was created."""

    failed: bool | None = None
    id_suffix: Annotated[str, StringConstraints(to_lower=True, pattern=r"^[0-9a-fA-F]{1,32}$")] | None = None


class ForkPoint(Reply):
    session_id: str
    seq: int | None = Field(description="The step that it started from, or null for the newest state.")


class Session(Reply):
    id: str
    status: Status
    end_reason: str | None = Field(None, description=f"One of: {', '.join(EndReason)}")
    tier: Tier
    browser: BrowserKind = "shell"
    extensions: list[str] = []
    region: str
    cdp_url: str | None = None
    webdriver_url: str | None = Field(
        None, description="The address for Selenium. A session has one when it has a cdp_url."
    )
    cdp_refusal: str | None = Field(None, description="Why this session has no raw CDP, if it has none.")
    live_url: str | None = None
    created_at: datetime
    expires_at: datetime = Field(description="When it is closed, unless it sleeps or wakes before that.")
    slept_at: datetime | None = Field(None, description="When it went to sleep, if it is sleeping.")
    ended_at: datetime | None = None
    metadata: dict[str, JsonValue]
    viewport: Viewport
    policy: Policy
    profile: ProfileUse | None = None
    profile_saved: bool | None = Field(
        None, description="Once it has closed or slept: whether all of its last state was saved to its profile."
    )
    forked_from: ForkPoint | None = None
    restrictions: list[str] = Field(
        [], description="The restrictions that it inherited. Once it has closed, all that it had."
    )
    record: bool
    on_idle: OnIdle = "close"
    durable: bool = False
    actions: int | None = Field(None, description="How many actions ran. Known once the session has closed.")
    failed_steps: int = Field(0, description="How many steps failed. While it runs, this can be a few seconds old.")
    egress_bytes: int | None = Field(None, description="Traffic in both directions. Known once it has closed.")
