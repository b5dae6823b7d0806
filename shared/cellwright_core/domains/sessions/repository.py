"""Reading sessions from SQL."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Literal

from pydantic import BaseModel, JsonValue
from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select

from cellwright_core.domains.nodes.repository import find_node
from cellwright_core.domains.sessions.mirrors import Segment, extent_of
from cellwright_core.domains.sessions.tables import is_live, session_labels, sessions
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.routing.slots import Slot
from cellwright_protocol.nodes import PLACEMENT_HEADER
from cellwright_protocol.segments import Extent
from cellwright_wire.errors import NOT_FOUND, CellwrightError
from cellwright_wire.ids import is_id
from cellwright_wire.sessions import (
    FAILED_ENDS,
    MAX_SLEEP_DAYS,
    SESSION_CLOSED,
    EndReason,
    ForkPoint,
    SessionFilter,
    SessionOptions,
    Status,
)

Purpose = Literal["session", "scrape"]

MAX_SLEEP = timedelta(days=MAX_SLEEP_DAYS)

_BY_ID = select(sessions).where(sessions.c.id == bindparam("id"))
_LOCKED = _BY_ID.with_for_update(key_share=True)
_UPDATE = sessions.update().where(sessions.c.id == bindparam("session_id"))


class SessionRow(BaseModel):
    id: str
    workspace_id: str
    key_id: str
    node_id: str
    region: str
    purpose: Purpose = "session"
    status: Literal["starting", "waking"] | Status
    end_reason: EndReason | None = None
    options: SessionOptions
    sealed_proxy: bytes | None = None
    cdp_refusal: str | None = None
    restrictions: list[str] = []
    forked_from: ForkPoint | None = None
    profile_saved: bool | None = None
    idempotency_key: str | None = None
    request_digest: str | None = None
    actions: int | None = None
    failed_steps: int = 0
    egress_bytes: int | None = None
    created_at: datetime
    expires_at: datetime
    ended_at: datetime | None = None
    placement: int = 1
    placed_at: datetime | None = None
    earlier_seconds: float = 0
    slept_at: datetime | None = None
    host_lost: bool = False
    mirror: list[Segment] | None = None

    @property
    def slot(self) -> Slot:
        traits = (self.options.durable, self.options.tier == "shared", not self.is_asleep)
        return Slot(self.id, self.workspace_id, self.node_id, self.expires_at, self.placement, *traits)

    @property
    def headers(self) -> dict[str, str]:
        """For a call to its node that is meant for this placement alone."""
        return {PLACEMENT_HEADER: str(self.placement)}

    @property
    def is_asleep(self) -> bool:
        return self.slept_at is not None

    @property
    def public_status(self) -> Status:
        return "running" if self.status == "starting" else "sleeping" if self.status == "waking" else self.status

    @property
    def segments(self) -> list[Segment]:
        return self.mirror or []

    @property
    def extent(self) -> Extent:
        return extent_of(self.segments)

    def within_placement(self, moment: datetime) -> datetime:
        """A node's clock, or its word, cannot stretch a placement."""
        return min(max(moment, self.placed_at or self.created_at), self.expires_at, now())

    def placed_seconds(self, until: datetime) -> float:
        return 0 if self.is_asleep else (until - (self.placed_at or self.created_at)).total_seconds()

    def awake_seconds(self, until: datetime) -> float:
        return self.earlier_seconds + self.placed_seconds(until)

    def require_running(self) -> None:
        if self.status in ("closing", "closed"):
            raise SESSION_CLOSED(f"Session {self.id} has ended ({self.end_reason}). Create a new one.")


def no_such_session() -> CellwrightError:
    return NOT_FOUND("There is no such session in this workspace. Check its id, or create a session.")


def load_session(conn: Connection, session_id: str, *, lock: bool = False) -> SessionRow:
    """For the platform's own use. On a caller's behalf, use `get_session`."""
    row = (
        conn.execute(_LOCKED if lock else _BY_ID, {"id": session_id}).mappings().first() if is_id(session_id) else None
    )
    if row is None:
        raise no_such_session()
    return SessionRow.model_validate(row)


def load_with_node(conn: Connection, session_id: str) -> tuple[SessionRow, Node | None]:
    """No node if it sleeps, or if its node is lost."""
    row = load_session(conn, session_id)
    return row, None if row.is_asleep else find_node(conn, row.node_id)


def update_session(conn: Connection, row: SessionRow, **values: object) -> SessionRow:
    """`row` must be locked."""
    changed = row.model_copy(update=values)
    conn.execute(_UPDATE, {"session_id": row.id, **changed.model_dump(include=set(values))})
    return changed


def get_session(conn: Connection, workspace_id: str, session_id: str) -> SessionRow:
    row = load_session(conn, session_id)
    if row.workspace_id != workspace_id or row.status == "starting":
        raise no_such_session()
    return row


def live_sessions_on(conn: Connection, node_id: str) -> list[SessionRow]:
    rows = conn.execute(select(sessions).where(sessions.c.node_id == node_id, is_live)).mappings()
    return [SessionRow.model_validate(row) for row in rows]


def list_sessions(
    conn: Connection,
    workspace_id: str,
    status: Status | None,
    metadata: Mapping[str, str],
    page: PageRequest,
    wanted: SessionFilter | None = None,
) -> tuple[list[SessionRow], str | None]:
    statuses = ["sleeping", "waking"] if status == "sleeping" else [status]
    query = select(sessions).where(sessions.c.status.in_(statuses) if status else sessions.c.status != "starting")
    query = query.where(sessions.c.purpose == "session", *(_conditions(wanted) if wanted else ()))
    digests = label_digests(metadata)
    if digests:
        # The first label's index gives the order, so a rare value is found without walking the workspace.
        order = session_labels.c.session_id
        query = query.join(session_labels, order == sessions.c.id).where(
            session_labels.c.workspace_id == workspace_id, session_labels.c.digest == digests[0]
        )
    else:
        order = sessions.c.id
        query = query.where(sessions.c.workspace_id == workspace_id)
    for digest in digests[1:]:
        label = session_labels.alias()
        query = query.where(exists().where(label.c.session_id == sessions.c.id, label.c.digest == digest))
    rows, cursor = fetch_page(conn, query, order, page)
    return [SessionRow.model_validate(row) for row in rows], cursor


def _conditions(wanted: SessionFilter) -> Iterator[ColumnElement[bool]]:
    if wanted.failed is not None:
        failed = (sessions.c.failed_steps > 0) | func.coalesce(sessions.c.end_reason, "").in_(FAILED_ENDS)
        yield failed if wanted.failed else ~failed
    if wanted.id_suffix:
        yield sessions.c.id.endswith(wanted.id_suffix)
    if wanted.start:
        yield sessions.c.created_at >= wanted.start
    if wanted.end:
        yield sessions.c.created_at < wanted.end


def label_digests(metadata: Mapping[str, JsonValue]) -> list[str]:
    """A number or a boolean gets the same label as its JSON text, which is how a query spells it."""
    scalars = {name: value for name, value in metadata.items() if not isinstance(value, dict | list)}
    pairs = [(name, value if isinstance(value, str) else json.dumps(value)) for name, value in scalars.items()]
    return [hashlib.sha256(json.dumps(pair).encode()).hexdigest()[:32] for pair in pairs]
