"""Agents' requests for help, in SQL. A session has at most one that is pending."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, RowMapping, select

from cellwright_core.domains.audit.repository import record
from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.live.tables import help_requests
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.webhooks.outbox import emit
from cellwright_core.domains.workspaces.repository import lock_workspace
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_core.infra.database.schema import now
from cellwright_wire.base import Listing
from cellwright_wire.errors import CONFLICT, NOT_FOUND
from cellwright_wire.help import HelpAnswer, HelpOptions, HelpRequest, HelpStatus
from cellwright_wire.ids import is_id, new_id
from cellwright_wire.live import Handoff

_ROWS = select(help_requests, sessions.c.status.label("session_status")).join_from(help_requests, sessions)


def new_request(caller: Caller, session_id: str, options: HelpOptions) -> HelpRequest:
    return HelpRequest(
        id=new_id("hlp"),
        session_id=session_id,
        message=options.message,
        status="pending",
        asked_by_name=caller.name,
        created_at=now(),
        expires_at=now() + timedelta(seconds=options.expires_in_s),
    )


def add_request(conn: Connection, caller: Caller, request: HelpRequest) -> None:
    lock_workspace(conn, caller.workspace_id)
    _end(conn, help_requests.c.session_id == request.session_id, "replaced")
    conn.execute(help_requests.insert().values(workspace_id=caller.workspace_id, **request.model_dump()))
    record(conn, caller, "help.requested", request.id, {"session_id": request.session_id})
    emit(conn, caller.workspace_id, "help.requested", request)


def get_request(conn: Connection, workspace_id: str, session_id: str, help_id: str) -> HelpRequest:
    query = _ROWS.where(help_requests.c.id == help_id, help_requests.c.workspace_id == workspace_id)
    row = conn.execute(query).mappings().first() if is_id(help_id) else None
    if row is None or row["session_id"] != session_id:
        raise NOT_FOUND("This session has no such request for help.")
    return _describe(row)


def list_pending(conn: Connection, workspace_id: str, page: PageRequest) -> Listing[HelpRequest]:
    query = _ROWS.where(help_requests.c.workspace_id == workspace_id, _is_pending(), sessions.c.status == "running")
    rows, cursor = fetch_page(conn, query, help_requests.c.id, page)
    return Listing(data=[_describe(row) for row in rows], next_cursor=cursor)


def answer_request(conn: Connection, caller: Caller, session_id: str, help_id: str, answer: HelpAnswer) -> HelpRequest:
    lock_workspace(conn, caller.workspace_id)
    request = get_request(conn, caller.workspace_id, session_id, help_id)
    if request.status != "pending":
        raise CONFLICT(f"This request is no longer waiting ({request.status.replace('_', ' ')}).")
    _end(conn, help_requests.c.id == help_id, answer.status, answer.note)
    record(conn, caller, f"help.{answer.status}", help_id, {"session_id": session_id})
    return get_request(conn, caller.workspace_id, session_id, help_id)


def answer_by_handoff(conn: Connection, handoff: Handoff) -> None:
    if handoff.end_reason == "handed_back":
        earlier = help_requests.c.created_at <= handoff.ended_at
        _end(conn, (help_requests.c.session_id == handoff.session_id) & earlier, "done")


def _is_pending() -> ColumnElement[bool]:
    return (help_requests.c.status == "pending") & (help_requests.c.expires_at > now())


def _end(conn: Connection, which: ColumnElement[bool], status: HelpStatus, note: str | None = None) -> None:
    ending = help_requests.update().where(which, _is_pending()).values(status=status, note=note)
    for row in conn.execute(ending.returning(help_requests)).mappings().all():
        if status != "replaced":
            emit(conn, row["workspace_id"], "help.answered", HelpRequest.model_validate(row))


def _describe(row: RowMapping) -> HelpRequest:
    request = HelpRequest.model_validate(row)
    if request.status == "pending" and request.expires_at <= now():
        request.status = "expired"
    elif request.status == "pending" and row["session_status"] != "running":
        request.status = "session_closed"
    return request
