"""A session as one caller may see it."""

import time

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.tickets import issue_ticket
from cellwright_core.domains.live.tickets import Pass, live_url
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.plane import Plane
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import Session


def describe_session(plane: Plane, caller: Caller, row: SessionRow, origin: str) -> Session:
    """With fresh tickets, in URLs on `origin`."""
    options = row.options
    return Session(
        id=row.id,
        status=row.public_status,
        end_reason=row.end_reason,
        tier=options.tier,
        browser=options.browser_kind,
        extensions=options.extensions,
        region=row.region,
        cdp_url=cdp_url(plane, caller, row, origin, options.ticket_ttl_s),
        webdriver_url=webdriver_url(plane, caller, row, origin, options.ticket_ttl_s),
        live_url=watch_url(plane, caller, row, origin, options.ticket_ttl_s),
        created_at=row.created_at,
        expires_at=row.expires_at,
        slept_at=row.slept_at if row.public_status == "sleeping" else None,
        ended_at=row.ended_at,
        metadata=options.metadata,
        viewport=options.viewport,
        policy=options.policy,
        profile=options.profile,
        profile_saved=row.profile_saved,
        forked_from=row.forked_from,
        restrictions=row.restrictions,
        record=options.record,
        on_idle=options.on_idle,
        durable=options.durable,
        actions=row.actions if row.ended_at else None,
        failed_steps=row.failed_steps,
        egress_bytes=row.egress_bytes if row.ended_at else None,
        cdp_refusal=row.cdp_refusal,
    )


def cdp_url(plane: Plane, caller: Caller, row: SessionRow, origin: str, ttl_s: float) -> str | None:
    if not _has_raw_access(caller, row):
        return None
    ticket = issue_ticket(plane.signer, "cdp", row.id, caller.key_id, ttl_s)
    return f"ws{origin.removeprefix('http')}/v1/sessions/{row.id}/cdp?ticket={ticket}"


def webdriver_url(plane: Plane, caller: Caller, row: SessionRow, origin: str, ttl_s: float) -> str | None:
    """The ticket is in the path, since a client adds each command's path to the end of this."""
    if not _has_raw_access(caller, row):
        return None
    ticket = issue_ticket(plane.signer, "webdriver", row.id, caller.key_id, ttl_s)
    return f"{origin}/v1/sessions/{row.id}/webdriver/{ticket}"


def _has_raw_access(caller: Caller, row: SessionRow) -> bool:
    return row.public_status in ("running", "sleeping") and not row.cdp_refusal and Scope.SESSIONS_CDP in caller.scopes


def watch_url(plane: Plane, caller: Caller, row: SessionRow, origin: str, ttl_s: float) -> str | None:
    if row.public_status not in ("running", "sleeping") or Scope.SESSIONS_READ not in caller.scopes:
        return None
    return live_url(plane.signer, origin, row.id, Pass(caller.key_id, round(time.time() + ttl_s, 3)))
