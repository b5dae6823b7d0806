"""Approvals in SQL."""

import hashlib
from datetime import datetime, timedelta

from pydantic import BaseModel
from sqlalchemy import Connection, select

from cellwright_core.domains.approvals.tables import approvals
from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Actor
from cellwright_core.domains.webhooks.outbox import emit
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.secrets.service import Secrets
from cellwright_wire.approvals import Approval, ApprovalQuery, Approvals, ApprovalStatus, Proposal
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.ids import is_id

_KEPT = timedelta(days=30)
_ROWS = select(*(column for column in approvals.c if not column.name.startswith("sealed_")))


class ApprovalRow(BaseModel):
    id: str
    workspace_id: str
    session_id: str
    status: ApprovalStatus = "pending"
    proposal: Proposal
    key_id: str
    family: str
    raised_by: str
    raised_by_name: str
    has_screenshot: bool
    created_at: datetime
    expires_at: datetime
    claimed_at: datetime | None = None
    decided_at: datetime | None = None
    decided_by: str | None = None
    decided_by_name: str | None = None
    note: str | None = None
    failure: str | None = None

    @property
    def public(self) -> Approval:
        return Approval.model_validate(self.model_dump() | self.proposal.model_dump())

    @property
    def is_overdue(self) -> bool:
        return self.status == "pending" and not self.claimed_at and self.expires_at <= now()


def find_approval(conn: Connection, approval_id: str) -> ApprovalRow | None:
    row = conn.execute(_ROWS.where(approvals.c.id == approval_id)).mappings().first() if is_id(approval_id) else None
    return ApprovalRow.model_validate(row) if row else None


def get_approval(conn: Connection, workspace_id: str, approval_id: str) -> ApprovalRow:
    row = find_approval(conn, approval_id)
    if row is None or row.workspace_id != workspace_id:
        raise NOT_FOUND("There is no such approval in this workspace.")
    return row


def list_approvals(conn: Connection, workspace_id: str, wanted: ApprovalQuery) -> Approvals:
    query = _ROWS.where(approvals.c.workspace_id == workspace_id)
    if wanted.status:
        query = query.where(approvals.c.status == wanted.status)
    if wanted.session_id:
        query = query.where(approvals.c.session_id == wanted.session_id)
    rows, cursor = fetch_page(conn, query, approvals.c.id, PageRequest(wanted.cursor, wanted.limit))
    version = hashlib.sha256("".join(row["id"] + row["status"] for row in rows).encode()).hexdigest()[:16]
    return Approvals(data=[ApprovalRow.model_validate(row).public for row in rows], next_cursor=cursor, version=version)


async def open_sealed(db: Database, secrets: Secrets, row: ApprovalRow, part: str) -> bytes | None:
    """`part` is "screenshot" or "step"."""
    query = select(approvals.c[f"sealed_{part}"]).where(approvals.c.id == row.id)
    sealed = await db.read(lambda conn: conn.scalar(query))
    return await secrets.unseal(row.workspace_id, f"{row.id}/{part}", sealed) if sealed else None


def conclude(conn: Connection, /, row: ApprovalRow, status: ApprovalStatus, **values: object) -> ApprovalRow:
    """Ends a pending approval, unless it has been claimed or ended since `row` was read. Returns it as it now is."""
    as_read = (
        (approvals.c.id == row.id) & (approvals.c.status == "pending") & (approvals.c.claimed_at == row.claimed_at)
    )
    ended = conn.execute(approvals.update().where(as_read).values(status=status, decided_at=now(), **values)).rowcount
    row = get_approval(conn, row.workspace_id, row.id)
    if ended:
        who = Actor(row.workspace_id)
        if status in ("approved", "denied") and row.decided_by:
            who = Actor(row.workspace_id, row.decided_by, row.decided_by_name or "")
        details = {"session_id": row.session_id, "summary": row.proposal.summary, "url": row.proposal.url}
        details |= {"failure": row.failure} if row.failure else {}
        record(conn, who, f"approval.{'voided' if status == 'void' else status}", row.id, details | {"note": row.note})
        emit(conn, row.workspace_id, "approval.decided", row.public)
    return row


async def forget_old_approvals(db: Database) -> None:
    """The audit log keeps what was decided."""
    await db.write(lambda conn: conn.execute(approvals.delete().where(approvals.c.created_at < now() - _KEPT)))
