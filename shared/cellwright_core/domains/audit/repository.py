"""The audit log. An entry is written in the transaction of the change that it describes."""

from collections.abc import Mapping
from typing import Any

import orjson
from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, select

from cellwright_core.domains.audit.tables import audit_entries
from cellwright_core.domains.callers.identity import Actor, Caller
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_core.infra.database.schema import now
from cellwright_wire.audit import AuditEntry, AuditQuery
from cellwright_wire.base import Listing
from cellwright_wire.ids import new_id


def record(
    conn: Connection,
    who: Caller | Actor,
    action: str,
    subject: str | None = None,
    details: Mapping[str, Any] | None = None,
) -> None:
    """`action` is `thing.verbed`, and `subject` that thing's id. `details` must hold no secret."""
    actor = who if isinstance(who, Actor) else Actor(who.workspace_id, who.actor_id, who.name)
    plain = to_jsonable_python(details or {})
    words = f"{actor.id} {actor.name} {action} {subject or ''} {orjson.dumps(plain).decode()}"
    conn.execute(
        audit_entries.insert(),
        {
            "id": new_id("aud"),
            "workspace_id": actor.workspace_id,
            "at": now(),
            "actor_id": actor.id,
            "actor_name": actor.name,
            "action": action,
            "subject": subject,
            "details": plain,
            "words": words.casefold(),
        },
    )


def search(conn: Connection, workspace_id: str, wanted: AuditQuery, page: PageRequest) -> Listing[AuditEntry]:
    entry = audit_entries.c
    query = select(audit_entries).where(entry.workspace_id == workspace_id)
    if wanted.action:
        action = wanted.action.lower()
        query = query.where((entry.action == action) | entry.action.startswith(f"{action}.", autoescape=True))
    if wanted.actor_id:
        query = query.where(entry.actor_id == wanted.actor_id)
    if wanted.subject:
        query = query.where(entry.subject == wanted.subject)
    if wanted.start:
        query = query.where(entry.at >= wanted.start)
    if wanted.end:
        query = query.where(entry.at < wanted.end)
    for word in (wanted.q or "").casefold().split():
        query = query.where(entry.words.contains(word, autoescape=True))
    rows, cursor = fetch_page(conn, query, entry.id, page)
    return Listing(data=[AuditEntry.model_validate(row) for row in rows], next_cursor=cursor)
