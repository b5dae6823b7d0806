"""Makes a restored database a copy, and cuts its ties to whatever was under way when the backup was made.

The original system went on after that moment. So nothing here is announced, billed or repeated.
"""

from dataclasses import dataclass

from sqlalchemy import Connection, exists, func, select

from cellwright_core.domains.accounts.tables import web_sessions
from cellwright_core.domains.approvals.tables import approvals
from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import the_operator
from cellwright_core.domains.keys.repository import revoke_keys
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.live.tables import handoffs
from cellwright_core.domains.nodes.tables import nodes
from cellwright_core.domains.routines.tables import runs
from cellwright_core.domains.sessions.repository import SessionRow
from cellwright_core.domains.sessions.service import lost_outcome
from cellwright_core.domains.sessions.tables import is_live, sessions
from cellwright_core.domains.usage.tables import session_usage
from cellwright_core.infra.database.restores import Restore, pending_restore
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.database.tables import restores
from cellwright_core.workflows.placements.wake import back_to_sleep
from cellwright_core.workflows.restores.search import workspaces_in_use
from cellwright_core.workflows.restores.usage import set_usage
from cellwright_core.workflows.sessions.close import mark_closed
from cellwright_wire.ids import new_id
from cellwright_wire.routines import INTERRUPTED, RunFailure

_UNKNOWN = "The database was restored from a backup, so this may or may not have happened."


@dataclass(frozen=True)
class Isolation:
    restore: Restore
    sessions_ended: int
    runs_ended: int


def isolate(conn: Connection) -> Isolation:
    known_until = conn.scalar(select(func.max(nodes.c.heard_at))) or now()
    restore = pending_restore(conn)  # A copy's backup names the objects that the copy wrote, so it keeps that id.
    if restore is None:
        restore = Restore(id=new_id("rst"), known_until=known_until, restored_at=now())
        conn.execute(restores.insert(), restore.model_dump())
    for workspace_id in workspaces_in_use(conn):
        record(conn, the_operator(workspace_id), "installation.restored", restore.id, {"known_until": known_until})

    # Any of them may have been ended since.
    revoke_keys(conn, keys.c.web_session_id.in_(select(web_sessions.c.id)))
    conn.execute(web_sessions.delete())

    # No call goes to a lost node. One that is meant for this database comes back with its next heartbeat.
    conn.execute(nodes.update().where(nodes.c.lost_at.is_(None)).values(lost_at=now()))
    running = [SessionRow.model_validate(row) for row in conn.execute(select(sessions).where(is_live)).mappings()]
    for row in running:
        if row.status == "waking":
            back_to_sleep(conn, row)
        else:
            mark_closed(conn, row, lost_outcome(row, known_until))
    closed = select(sessions).where(sessions.c.status == "closed")
    unmetered = closed.where(~exists().where(session_usage.c.session_id == sessions.c.id))
    for found in conn.execute(unmetered).mappings().all():
        set_usage(conn, SessionRow.model_validate(found))

    voided = {"status": "void", "decided_at": now(), "note": _UNKNOWN}
    conn.execute(approvals.update().where(approvals.c.status == "pending").values(voided))
    handed_back = {"ended_at": now(), "end_reason": "session_closed"}
    conn.execute(handoffs.update().where(handoffs.c.ended_at.is_(None)).values(handed_back))
    failure = RunFailure(code=INTERRUPTED.name, message=f"{_UNKNOWN} It is not run again.", step=None).model_dump()
    failed = {"status": "failed", "error": failure, "sealed": None, "approval_id": None, "ended_at": now()}
    ended = conn.execute(runs.update().where(runs.c.ended_at.is_(None)).values(failed))
    return Isolation(restore, len(running), ended.rowcount)
