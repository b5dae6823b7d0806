"""Brings what a node has held, or has given up, into the queue that reviewers see."""

import base64
from contextlib import suppress
from datetime import timedelta
from functools import cache

from pydantic import Field
from sqlalchemy import Connection, func, select

from cellwright_core.domains.approvals.changes import publish_change
from cellwright_core.domains.approvals.repository import ApprovalRow, conclude, find_approval
from cellwright_core.domains.approvals.tables import approvals
from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.authentication import load_caller
from cellwright_core.domains.sessions.repository import get_session
from cellwright_core.domains.webhooks.outbox import emit
from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.infra.settings import EnvSettings
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_core.workflows.routing.routes import Route
from cellwright_protocol.holds import Hold, Queued
from cellwright_wire.approvals import TOO_MANY_APPROVALS
from cellwright_wire.errors import NOT_FOUND, CellwrightError, ConflictError

FOLLOW_APPROVAL = TaskKind("follow_approval")
LOOK_EVERY = timedelta(seconds=2)


class ApprovalSettings(EnvSettings):
    approval_ttl_s: int = Field(
        1800, ge=1, le=86_400, description="How long an approval waits for a decision. It never outlasts its session."
    )
    max_pending_approvals: int = Field(
        100,
        ge=1,
        description="How many approvals may be pending in one workspace. One more fails as `too_many_approvals`.",
    )


async def read_hold(route: Route, hold_id: str) -> Hold:
    return Hold.model_validate_json(await route.call("GET", f"/holds/{hold_id}"))


async def drop_hold(route: Route, hold_id: str) -> None:
    """If the node is not told, its hold lapses by itself. Only the plane can have it run."""
    with suppress(CellwrightError):
        await route.call("DELETE", f"/holds/{hold_id}")


async def take_note(route: Route, hold_id: str) -> None:
    """Safe to repeat."""
    plane, hold = route.plane, await read_hold(route, hold_id)
    row = await plane.db.read(find_approval, hold.id) or await _enqueue(route, hold)
    if row.session_id != route.session_id:
        raise NOT_FOUND("The node named an approval of another session.")
    if hold.status == "pending":
        await route.call("PUT", f"/holds/{hold.id}", Queued(expires_at=row.expires_at))
    elif hold.status == "ended" and not row.claimed_at:
        await plane.db.write(conclude, row, "expired" if row.is_overdue else "void", note=hold.why_ended)
    await publish_change(plane.redis, row.workspace_id)


async def _enqueue(route: Route, hold: Hold) -> ApprovalRow:
    plane, workspace_id = route.plane, route.caller.workspace_id
    # Two keys may drive one session, and the one that brings the news need not be the one that acted.
    raiser = await load_caller(plane.db, plane.directory, hold.key_id)
    if raiser.workspace_id != workspace_id:
        raise NOT_FOUND("The node named a key of another workspace.")
    session = await plane.db.read(get_session, workspace_id, route.session_id)
    picture = base64.b64decode(hold.screenshot or "")
    row = ApprovalRow(
        id=hold.id,
        workspace_id=workspace_id,
        session_id=session.id,
        proposal=hold.proposal,
        key_id=raiser.key_id,
        family=raiser.family,
        raised_by=raiser.actor_id,
        raised_by_name=raiser.name,
        has_screenshot=bool(picture),
        created_at=now(),
        expires_at=min(now() + timedelta(seconds=_settings().approval_ttl_s), session.expires_at),
    )
    sealed = await plane.secrets.seal(workspace_id, f"{row.id}/screenshot", picture) if picture else None
    try:
        await plane.db.write(_insert, raiser, row, sealed)
    except ConflictError:
        await drop_hold(route, hold.id)
        raise
    return row


def _insert(conn: Connection, raiser: Caller, row: ApprovalRow, screenshot: bytes | None) -> None:
    limit = _settings().max_pending_approvals
    pending = select(func.count()).where(approvals.c.workspace_id == row.workspace_id, approvals.c.status == "pending")
    if conn.execute(pending).scalar_one() >= limit:
        raise TOO_MANY_APPROVALS(
            f"An action of this batch needs approval, and {limit} are pending already. Those before it have run. "
            "Send it again once some are decided."
        )
    insert = upsert(conn, approvals).values(**row.model_dump(), sealed_screenshot=screenshot)
    if conn.execute(insert.on_conflict_do_nothing().returning(approvals.c.id)).first():
        details = {"session_id": row.session_id, "summary": row.proposal.summary, "url": row.proposal.url}
        record(conn, raiser, "approval.requested", row.id, details)
        emit(conn, row.workspace_id, "approval.requested", row.public)
        add_task(conn, FOLLOW_APPROVAL, row.id, not_before=now() + LOOK_EVERY)


@cache
def _settings() -> ApprovalSettings:
    return ApprovalSettings()
