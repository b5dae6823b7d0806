"""Deciding an approval, and seeing each to its end whatever becomes of the replica that began it."""

from contextlib import suppress
from datetime import datetime, timedelta

from sqlalchemy import Connection

from cellwright_core.domains.approvals.changes import publish_change, wait_for_change
from cellwright_core.domains.approvals.repository import ApprovalRow, conclude, find_approval, get_approval, open_sealed
from cellwright_core.domains.approvals.tables import approvals
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.authentication import load_caller
from cellwright_core.infra.database.schema import now
from cellwright_core.plane import Plane
from cellwright_core.workflows.actions.batch import converse
from cellwright_core.workflows.actions.holds import LOOK_EVERY, drop_hold, read_hold
from cellwright_core.workflows.routing.routes import Route, find_route
from cellwright_wire.actions import ACTION_MODELS
from cellwright_wire.approvals import APPROVAL_CLOSED, APPROVAL_VOID, OWN_APPROVAL, Approval, ApprovalStatus
from cellwright_wire.errors import (
    AuthenticationError,
    CellwrightError,
    NotFoundError,
    SessionClosedError,
    UnavailableError,
)
from cellwright_wire.live import HUMAN_IN_CONTROL
from cellwright_wire.results import Step

_TAKE_OVER_AFTER = timedelta(seconds=5)


async def await_decision(plane: Plane, workspace_id: str, approval_id: str, wait_s: float = 0) -> Approval:
    """The approval as soon as it is no longer pending, or else after `wait_s`. If it was approved it has its step."""

    async def look() -> ApprovalRow:
        return await _current(plane, workspace_id, approval_id)

    return await _with_step(
        plane,
        await wait_for_change(
            plane.redis, plane.background, workspace_id, look, lambda row: row.status != "pending", wait_s
        ),
    )


async def approve(plane: Plane, caller: Caller, approval_id: str, note: str | None) -> Approval:
    """Runs the held action, once however often this is called."""
    row = await plane.db.write(_claim, await _for_decision(plane, caller, approval_id), _verdict(caller, note))
    if row.status == "pending":
        row = await _carry_out(plane, row)
    return await _with_step(plane, _require(row, "approved"))


async def deny(plane: Plane, caller: Caller, approval_id: str, note: str | None) -> Approval:
    row = await _for_decision(plane, caller, approval_id)
    if row.status == "pending" and not row.claimed_at:
        row = await _end(plane, row, "denied", **_verdict(caller, note))
    return _require(row, "denied").public


async def follow_approval(plane: Plane, approval_id: str) -> datetime | None:
    """A node has no way to SQL, so it is asked until the approval is over."""
    row = await plane.db.read(find_approval, approval_id)
    if row is None or row.status != "pending":
        return None
    with suppress(UnavailableError):
        if row.is_overdue:
            await _end(plane, row, "expired")
        elif row.claimed_at and row.claimed_at < now() - _TAKE_OVER_AFTER:
            await _carry_out(plane, row)
        elif not row.claimed_at and (why := await _why_void(plane, row)):
            await _end(plane, row, "void", note=why)
    return now() + LOOK_EVERY


async def _current(plane: Plane, workspace_id: str, approval_id: str) -> ApprovalRow:
    row = await plane.db.read(get_approval, workspace_id, approval_id)
    return await _end(plane, row, "expired") if row.is_overdue else row


async def _for_decision(plane: Plane, caller: Caller, approval_id: str) -> ApprovalRow:
    row = await _current(plane, caller.workspace_id, approval_id)
    if caller.family == row.family and not caller.web_session_id:
        raise OWN_APPROVAL("The key that raised an approval cannot decide it, nor can a related key. Ask a person.")
    return row


async def _carry_out(plane: Plane, row: ApprovalRow) -> ApprovalRow:
    action = row.proposal.action
    fills = ACTION_MODELS[str(action["type"])].model_validate(action).fills if "credential" in action else []
    try:
        route = await _route_of(plane, row)
        route.caller.require_in_force()
        step = await converse(route, f"/holds/{row.id}/run", None, fills, approval_id=row.id)
    except (AuthenticationError, SessionClosedError, NotFoundError) as error:
        return await _end(plane, row, "void", note=error.detail)
    except CellwrightError as error:
        if APPROVAL_VOID.matches(error):
            return await _end(plane, row, "void", note=error.detail)
        if HUMAN_IN_CONTROL.matches(error):
            await plane.db.write(_unclaim, row)
        raise
    if (failure := Step.model_validate_json(step).failure) and failure.code == APPROVAL_VOID.name:
        return await _end(plane, row, "void", note=failure.message)
    sealed = await plane.secrets.seal(row.workspace_id, f"{row.id}/step", step)
    return await _end(plane, row, "approved", sealed_step=sealed, failure=failure and failure.code)


async def _why_void(plane: Plane, row: ApprovalRow) -> str | None:
    try:
        route = await _route_of(plane, row)
        route.caller.require_in_force()
        return (await read_hold(route, row.id)).why_ended
    except (AuthenticationError, SessionClosedError, NotFoundError) as error:
        return error.detail


async def _end(plane: Plane, row: ApprovalRow, status: ApprovalStatus, **values: object) -> ApprovalRow:
    row = await plane.db.write(conclude, row, status, **values)
    await publish_change(plane.redis, row.workspace_id)
    if row.status not in ("pending", "approved"):
        with suppress(CellwrightError):
            await drop_hold(await _route_of(plane, row), row.id)
    return row


async def _route_of(plane: Plane, row: ApprovalRow) -> Route:
    """The action runs with the rights of the key that asked for it, and not with the reviewer's."""
    return await find_route(plane, await load_caller(plane.db, plane.directory, row.key_id), row.session_id)


async def _with_step(plane: Plane, row: ApprovalRow) -> Approval:
    step = await open_sealed(plane.db, plane.secrets, row, "step") if row.status == "approved" else None
    return row.public.model_copy(update={"step": Step.model_validate_json(step) if step else None})


def _require(row: ApprovalRow, status: ApprovalStatus) -> ApprovalRow:
    if row.status == "void":
        raise APPROVAL_VOID(f"This approval is void, and its action did not run. {row.note}")
    if row.status != status:
        raise APPROVAL_CLOSED(f"This approval is already {'approved' if row.status == 'pending' else row.status}.")
    return row


def _verdict(caller: Caller, note: str | None) -> dict[str, object]:
    return {"decided_by": caller.actor_id, "decided_by_name": caller.name, "note": note}


def _claim(conn: Connection, row: ApprovalRow, verdict: dict[str, object]) -> ApprovalRow:
    unclaimed = (approvals.c.id == row.id) & (approvals.c.status == "pending") & approvals.c.claimed_at.is_(None)
    conn.execute(approvals.update().where(unclaimed).values(claimed_at=now(), **verdict))
    return get_approval(conn, row.workspace_id, row.id)


def _unclaim(conn: Connection, row: ApprovalRow) -> None:
    pending = (approvals.c.id == row.id) & (approvals.c.status == "pending")
    conn.execute(
        approvals.update().where(pending).values(claimed_at=None, decided_by=None, decided_by_name=None, note=None)
    )
