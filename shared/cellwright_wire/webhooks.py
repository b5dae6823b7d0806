"""Outbound webhooks, to the Standard Webhooks specification."""

from datetime import datetime
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, StringConstraints

from cellwright_wire.base import Name, Printable, Reply, Request
from cellwright_wire.changes import Changes
from cellwright_wire.hosts import normalize_url

EventType = Literal[
    "session.created",
    "session.slept",
    "session.woke",
    "session.closed",
    "recording.ready",
    "approval.requested",
    "approval.decided",
    "run.succeeded",
    "run.failed",
    "crawl.succeeded",
    "crawl.failed",
    "handoff.started",
    "handoff.ended",
    "help.requested",
    "help.answered",
    "usage.threshold",
]
DeliveryStatus = Literal["pending", "succeeded", "failed"]


def _target(text: str) -> str:
    url = normalize_url(text)
    if url == "about:blank":
        raise ValueError("a webhook needs an http or https URL")
    if "@" in urlsplit(url).netloc:
        raise ValueError("a webhook's URL cannot hold a login; verify the signature instead")
    return url


Target = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000), Printable, AfterValidator(_target)]


class WebhookOptions(Request):
    url: Target
    events: list[EventType] = Field([], max_length=100, description="The events to send. Empty means all of them.")
    description: Name | None = None


class WebhookChanges(Changes):
    url: Target | None = None
    events: list[EventType] | None = Field(None, max_length=100)
    description: Name | None = None
    enabled: bool | None = None


class Rotation(Request):
    overlap_s: int = Field(86_400, ge=0, le=7 * 86_400, description="How long the old secret goes on signing too.")


class Webhook(Reply):
    id: str
    url: str
    events: list[str]
    description: str | None
    enabled: bool
    disabled_reason: str | None
    failing_since: datetime | None
    created_at: datetime


class NewWebhook(Webhook):
    secret: str = Field(repr=False, description="Shown this once.")


class DeliveryAttempt(Reply):
    at: datetime
    duration_ms: int
    status: int | None = Field(None, description="The endpoint's HTTP status, if it answered.")
    response: str | None = Field(None, description="The start of its reply.")
    error: str | None = None


class Delivery(Reply):
    id: str
    webhook_id: str
    event_id: str = Field(description="The `webhook-id` header, the same in every retry and redelivery.")
    event_type: str
    body: str
    status: DeliveryStatus
    attempts: list[DeliveryAttempt]
    next_attempt_at: datetime | None
    created_at: datetime
