"""Keyword arguments, typed for editors. The wire models validate them, and a test keeps the names in step."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from cellwright_wire.actions import Wait
from cellwright_wire.devices import ColorScheme, Device, Geolocation
from cellwright_wire.extensions import BrowserKind
from cellwright_wire.policy import Policy
from cellwright_wire.reading import Format
from cellwright_wire.sessions import OnIdle, ProfileUse, Proxy, Tier, Viewport


class BrowserArguments(TypedDict, total=False):
    viewport: Viewport | Mapping[str, int] | None
    locale: str | None
    timezone: str | None
    user_agent: str | None
    device: Device | None
    touch: bool | None
    geolocation: Geolocation | Mapping[str, float] | None
    color_scheme: ColorScheme | None
    ignore_https_errors: bool
    proxy: Proxy | Mapping[str, str] | str | None
    profile: ProfileUse | Mapping[str, Any] | str | None
    policy: Policy | Mapping[str, Any] | None
    region: str | None
    metadata: Mapping[str, Any] | None


class SessionArguments(BrowserArguments, total=False):
    tier: Tier
    browser: BrowserKind | None
    extensions: Sequence[str] | None
    record: bool
    close_on_disconnect: bool
    on_idle: OnIdle
    durable: bool
    ticket_ttl_s: int


class ScrapeArguments(BrowserArguments, total=False):
    formats: Sequence[Format]
    main_content: bool
    full_page: bool
    tier: Tier
    wait: Wait | Mapping[str, Any] | int | None
    timeout_ms: int | None


class CrawlArguments(ScrapeArguments, total=False):
    max_depth: int | None
    max_pages: int | None
    include: Sequence[str] | None
    exclude: Sequence[str] | None
    links_only: bool
    obey_robots: bool
    sitemaps: bool
    concurrency: int | None
    requests_per_s: float | None
