"""Steel's sessions and browser state, in our terms and back."""

import json
import math
from typing import Literal
from urllib.parse import urlsplit

from pydantic import Field, JsonValue
from sqlalchemy import Connection, func, select

from cellwright_api.routes.vendors.common import Json, VendorRequest, refuse, validated
from cellwright_core.domains.profiles.playwright import from_storage_state, parse_logins
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_core.infra.database.schema import now
from cellwright_protocol.states import BrowserState
from cellwright_wire.base import Name, Url
from cellwright_wire.policy import MAX_DURATION_S
from cellwright_wire.profiles import Profile
from cellwright_wire.sessions import EndReason, SessionOptions

Status = Literal["live", "released", "failed"]

_RELEASES: dict[EndReason | None, str] = {
    EndReason.CLOSED: "user_requested",
    EndReason.MAX_DURATION: "timeout",
    EndReason.IDLE_TIMEOUT: "inactivity_timeout",
}
_FAILURES: dict[EndReason | None, str] = {
    EndReason.OPEN_FAILED: "startup_failed",
    EndReason.BROWSER_CRASHED: "browser_crashed",
}
_COOKIE_FIELDS = ("name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite")


class Bandwidth(VendorRequest):
    block_hosts: list[str] = []
    block_images: bool = False
    block_media: bool = False
    block_stylesheets: bool = False
    block_url_patterns: list[str] = []


class Partition(VendorRequest):
    top_level_site: str
    has_cross_site_ancestor: bool = True


class Cookie(VendorRequest, extra="ignore"):
    name: str
    value: str = Field(repr=False)
    url: Url | None = None
    domain: str | None = None
    path: str | None = None
    expires: float | None = None
    http_only: bool | None = None
    secure: bool | None = None
    same_site: str | None = None
    partition_key: Partition | None = None


class SessionContext(VendorRequest):
    cookies: list[Cookie] | None = None
    local_storage: dict[str, dict[str, str]] | None = None
    session_storage: dict[str, dict[str, str]] | None = None
    indexed_db: dict[str, list[JsonValue]] | None = Field(None, alias="indexedDB")

    def state(self) -> BrowserState:
        refuse({"indexedDB in sessionContext (a profile keeps it)": any((self.indexed_db or {}).values())})
        cookies = []
        for given in self.cookies or []:
            cookie = {"domain": urlsplit(given.url or "").hostname} | given.model_dump(
                exclude_none=True, exclude={"url"}
            )
            if partition := given.partition_key:
                cookie["partitionKey"] = partition.top_level_site
                cookie["_crHasCrossSiteAncestor"] = partition.has_cross_site_ancestor
            cookies.append(cookie)
        origins = [
            {
                "origin": site if "://" in site else f"https://{site}",
                kind: [{"name": name, "value": value} for name, value in items.items()],
            }
            for kind, stored in (("localStorage", self.local_storage), ("sessionStorage", self.session_storage))
            for site, items in (stored or {}).items()
        ]
        return from_storage_state(parse_logins(json.dumps({"cookies": cookies, "origins": origins}).encode()))


class NewSession(VendorRequest):
    project_id: str | None = None
    region: JsonValue = None
    headless: bool | None = None
    fullscreen: bool | None = None
    debug_config: JsonValue = None
    timeout: int = Field(300_000, ge=1, le=MAX_DURATION_S * 1000)
    inactivity_timeout: int | None = Field(None, ge=0, le=MAX_DURATION_S * 1000)
    dimensions: dict[Literal["width", "height"], int] = {}
    user_agent: str | None = None
    block_ads: bool = False
    optimize_bandwidth: bool | Bandwidth = False
    proxy_url: str | None = Field(None, repr=False)
    use_proxy: JsonValue = None
    profile_id: Name | None = None
    persist_profile: bool = False
    session_context: SessionContext | None = None
    session_id: str | None = None
    solve_captcha: bool = False
    stealth_config: dict[str, bool] = {}
    device_config: dict[str, str] = {}
    extension_ids: list[str] = []
    experimental_features: list[str] = []
    ca_certificates: list[str] = []
    credentials: JsonValue = None
    namespace: str | None = None
    is_selenium: bool = False
    concurrency: int = 1

    def options(self) -> SessionOptions:
        saving = self.optimize_bandwidth
        if isinstance(saving, bool):
            saving = Bandwidth(block_images=saving, block_media=saving, block_stylesheets=saving)
        proxy = self.proxy_url or (self.use_proxy.get("server") if isinstance(self.use_proxy, dict) else None)
        refuse(
            {
                "managed proxies": self.use_proxy and not proxy,
                "CAPTCHA solving": self.solve_captcha or self.stealth_config.get("autoCaptchaSolving"),
                "humanized input": self.stealth_config.get("humanizeInteractions"),
                "mobile devices": self.device_config.get("device") == "mobile",
                "Steel's credentials (see /v1/credentials)": self.credentials is not None,
                "a sessionId of your own": self.session_id,
                "caCertificates": self.ca_certificates,
                "experimentalFeatures": self.experimental_features,
                "blockUrlPatterns": saving.block_url_patterns,
                "concurrency": self.concurrency > 1,
                "sessionContext together with a profileId": self.session_context and self.profile_id,
            }
        )
        blocked = {"image": saving.block_images, "media": saving.block_media, "stylesheet": saving.block_stylesheets}
        policy = {
            "max_duration_s": math.ceil(self.timeout / 1000),
            "idle_timeout_s": math.ceil((self.inactivity_timeout or self.timeout) / 1000),
            "block_trackers": self.block_ads,
            "block_domains": [form for host in saving.block_hosts for form in (host, f"*.{host.strip().lstrip('*.')}")],
            "block_resources": [kind for kind, wanted in blocked.items() if wanted],
        }
        return validated(
            SessionOptions,
            viewport=self.dimensions,
            user_agent=self.user_agent,
            proxy=proxy,
            policy=policy,
            extensions=self.extension_ids,
        )


def session_json(row: SessionRow, cdp_url: str, live_url: str) -> Json:
    options, reason = row.options, row.end_reason
    blocked = options.policy.block_resources
    return {
        "id": row.id,
        "projectId": row.workspace_id,
        "status": "live" if reason is None else "released" if reason in _RELEASES else "failed",
        "releaseReason": reason and (_RELEASES | _FAILURES).get(reason, "browser_closed"),
        "createdAt": row.created_at,
        "duration": int(((row.ended_at or now()) - row.created_at).total_seconds() * 1000),
        "timeout": int((row.expires_at - row.created_at).total_seconds() * 1000),
        "websocketUrl": cdp_url,
        "debugUrl": live_url,
        "sessionViewerUrl": live_url,
        "dimensions": options.viewport.model_dump(),
        "userAgent": options.user_agent,
        "eventCount": row.actions or 0,
        "creditsUsed": 0,
        "proxySource": "external" if options.proxy else None,
        "proxyBytesUsed": (row.egress_bytes or 0) if options.proxy else 0,
        "optimizeBandwidth": {
            "blockImages": "image" in blocked,
            "blockMedia": "media" in blocked,
            "blockStylesheets": "stylesheet" in blocked,
        },
        "profileId": options.profile and options.profile.name,
        "persistProfile": options.saves_profile,
    }


def page_of_sessions(
    conn: Connection, workspace_id: str, status: Status | None, page: PageRequest
) -> tuple[list[SessionRow], str | None, int]:
    """Its client stops at the first empty page, so the filter has to be in the query. Also gives the total."""
    reason, released = sessions.c.end_reason, list(_RELEASES)
    wanted = [sessions.c.workspace_id == workspace_id, sessions.c.purpose == "session", sessions.c.status != "starting"]
    if status:
        filters = {"live": sessions.c.status == "running", "released": reason.in_(released)}
        wanted.append(filters.get(status, reason.not_in(released)))
    rows, cursor = fetch_page(conn, select(sessions).where(*wanted), sessions.c.id, page)
    total = conn.execute(select(func.count()).where(*wanted)).scalar_one()
    return [SessionRow.model_validate(row) for row in rows], cursor, total


def context_json(state: BrowserState) -> Json:
    fields = (*_COOKIE_FIELDS, "partitionKey")
    return {
        "cookies": [{name: cookie[name] for name in fields if name in cookie} for cookie in state.cookies],
        "localStorage": {origin: dict(json.loads(stored.local)) for origin, stored in state.origins.items()},
        "sessionStorage": state.session,
    }


def profile_json(profile: Profile, workspace_id: str) -> Json:
    return {
        "id": profile.id,
        "projectId": workspace_id,
        "status": "UPLOADING" if profile.held_by else "READY",
        "sourceSessionId": profile.held_by,
        "createdAt": profile.created_at,
        "updatedAt": profile.saved_at or profile.created_at,
        "credentialsConfig": None,
        "useProxyConfig": None,
    }
