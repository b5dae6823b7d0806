"""Browserbase's sessions and logs, in our terms and back."""

import re
from typing import Any, Literal

from pydantic import Field, JsonValue
from pydantic_core import to_json

from cellwright_api.routes.vendors.common import Json, VendorRequest, refuse, validated
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_wire.base import Name
from cellwright_wire.errors import INVALID_REQUEST
from cellwright_wire.policy import DEFAULT_MAX_DURATION_S, MAX_DURATION_S
from cellwright_wire.recordings import Event
from cellwright_wire.sessions import EndReason, SessionOptions

Status = Literal["PENDING", "RUNNING", "ERROR", "TIMED_OUT", "COMPLETED"]

_REGIONS = ("us-west-2", "us-east-1", "eu-central-1", "ap-southeast-1")
_STATUSES: dict[EndReason | None, Status] = {
    None: "RUNNING",
    EndReason.CLOSED: "COMPLETED",
    EndReason.IDLE_TIMEOUT: "TIMED_OUT",
    EndReason.MAX_DURATION: "TIMED_OUT",
}
_QUERY = re.compile(r"user_metadata\['([^']+)'\]:'(.*)'")


class ContextUse(VendorRequest):
    id: Name
    persist: bool = False


class BrowserSettings(VendorRequest):
    context: ContextUse | None = None
    viewport: dict[Literal["width", "height"], int] = {}
    allowed_domains: list[str] = []
    block_ads: bool = False
    ignore_certificate_errors: bool = False
    record_session: bool = True
    log_session: bool = True
    os: str = "linux"
    advanced_stealth: bool = False
    verified: bool = False
    solve_captchas: bool = False
    captcha_image_selector: str | None = None
    captcha_input_selector: str | None = None
    extension_id: str | None = None


class ProxyRule(VendorRequest):
    type: Literal["browserbase", "external", "none"]
    server: str = ""
    username: str | None = None
    password: str | None = Field(None, repr=False)
    domain_pattern: str | None = None
    geolocation: JsonValue = None


class NewSession(VendorRequest):
    project_id: str | None = None
    region: str | None = None
    browser_settings: BrowserSettings = Field(default_factory=BrowserSettings)
    keep_alive: bool = False
    timeout: int | None = Field(None, ge=1, le=MAX_DURATION_S)
    proxies: bool | list[ProxyRule] = False
    proxy_settings: dict[str, JsonValue] = {}
    extension_id: str | None = None
    user_metadata: dict[str, JsonValue] = {}

    def options(self) -> SessionOptions:
        settings, rules = self.browser_settings, self.proxies if isinstance(self.proxies, list) else []
        refuse(
            {
                "managed proxies": self.proxies is True or any(rule.type == "browserbase" for rule in rules),
                "proxies by domain": len(rules) > 1 or any(rule.domain_pattern for rule in rules),
                "proxy certificates": any(self.proxy_settings.values()),
                "CAPTCHA solving": settings.solve_captchas
                or settings.captcha_image_selector
                or settings.captcha_input_selector,
                "stealth": settings.advanced_stealth or settings.verified or settings.os != "linux",
            }
        )
        proxies = [
            rule.model_dump(include={"server", "username", "password"}) for rule in rules if rule.type == "external"
        ]
        policy = {
            "allow_domains": [form for name in settings.allowed_domains for form in (name, f"*.{name.strip()}")]
            or None,
            "block_trackers": settings.block_ads,
            "max_duration_s": self.timeout,
            "idle_timeout_s": (self.timeout or DEFAULT_MAX_DURATION_S) if self.keep_alive else None,
        }
        return validated(
            SessionOptions,
            viewport=settings.viewport,
            ignore_https_errors=settings.ignore_certificate_errors,
            proxy=proxies[0] if proxies else None,
            profile=settings.context and {"name": settings.context.id, "save": settings.context.persist},
            extensions=list(filter(None, [self.extension_id, settings.extension_id])),
            policy=policy,
            metadata=self.user_metadata,
            record=settings.record_session and settings.log_session,
            close_on_disconnect=not self.keep_alive,
        )


class SessionUpdate(VendorRequest):
    status: Literal["REQUEST_RELEASE"]
    project_id: str | None = None


class NewContext(VendorRequest):
    name: Name | None = None
    project_id: str | None = None


def status_of(row: SessionRow) -> Status:
    return _STATUSES.get(row.end_reason, "ERROR")


def session_json(row: SessionRow) -> Json:
    return {
        "id": row.id,
        "projectId": row.workspace_id,
        "status": status_of(row),
        # Their clients know these four alone.
        "region": row.region if row.region in _REGIONS else _REGIONS[0],
        "createdAt": row.created_at,
        "startedAt": row.created_at,
        "updatedAt": row.ended_at or row.created_at,
        "expiresAt": row.expires_at,
        "endedAt": row.ended_at,
        "keepAlive": not row.options.close_on_disconnect,
        "proxyBytes": (row.egress_bytes or 0) if row.options.proxy else 0,
        "contextId": row.options.profile and row.options.profile.name,
        "userMetadata": row.options.metadata,
    }


def metadata_filter(query: str | None) -> dict[str, str]:
    if not query:
        return {}
    if (match := _QUERY.fullmatch(query.strip())) is None:
        raise INVALID_REQUEST("q: give user_metadata['NAME']:'VALUE'. Nested names cannot be searched.")
    return {match[1]: match[2]}


def log_json(session_id: str, event: Event) -> Json:
    """A console message or a request, as the CDP event that would have told of it."""
    data: Json = event.data
    params: dict[str, Any]
    if event.type == "console":
        method = "Runtime.consoleAPICalled"
        params = {"type": data.get("level"), "args": [{"type": "string", "value": data.get("text")}]}
    elif data.get("error"):
        method, params = "Network.loadingFailed", {"errorText": data["error"], "url": data.get("url")}
    else:
        method = "Network.responseReceived"
        params = {"type": data.get("type"), "response": {"url": data.get("url"), "status": data.get("status")}}
    timestamp, tab = int(event.time.timestamp() * 1000), re.fullmatch(r"t(\d{1,9})", str(data.get("tab")))
    request = {"params": params, "rawBody": to_json({"method": method, "params": params}).decode()}
    return {
        "sessionId": session_id,
        "pageId": int(tab[1]) - 1 if tab else 0,
        "method": method,
        "timestamp": timestamp,
        "request": request | {"timestamp": timestamp},
    }
