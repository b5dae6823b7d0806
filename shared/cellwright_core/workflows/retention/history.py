"""Removes the rows of old sessions, and then the sign-ins and nodes that nothing names any more.

Usage and the audit log have no foreign key to any of these, and stay.
"""

from datetime import datetime, timedelta

import structlog
from pydantic import Field
from sqlalchemy import Connection, exists, select

from cellwright_core.domains.approvals.tables import approvals
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.nodes.tables import nodes
from cellwright_core.domains.recordings.tables import recordings
from cellwright_core.domains.routines.tables import runs
from cellwright_core.domains.sessions.tables import sessions
from cellwright_core.domains.usage.tables import artifact_usage, session_usage
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.settings import EnvSettings
from cellwright_core.plane import Plane
from cellwright_wire.ids import first_id_at

log = structlog.get_logger()


class RetentionSettings(EnvSettings):
    session_history_days: int = Field(
        90,
        ge=1,
        le=36_500,
        description="How long the database keeps a closed session, an expired sign-in or a lost node.",
    )


_BATCH = 500


async def forget_old_history(plane: Plane) -> None:
    before = now() - timedelta(days=RetentionSettings().session_history_days)
    if forgotten := await forget_sessions(plane.db, before):
        log.info("old sessions removed", count=forgotten)
    await forget_sign_ins(plane.db, before)
    await plane.db.write(forget_nodes, before)


async def forget_sessions(db: Database, before: datetime) -> int:
    """In short transactions. An original goes in the turn after its last fork."""
    named, after, forgotten = await db.read(_named_elsewhere, before), "", 0
    while batch := await db.read(_finished, before, after):
        after = batch[-1]
        forgotten += await db.write(_delete, [session_id for session_id in batch if session_id not in named])
    return forgotten


async def forget_sign_ins(db: Database, before: datetime) -> None:
    """Each sign-in to the console leaves a key. Usage is reported by key, so one that has any stays."""
    unused = await db.read(_unused_sign_ins, before)
    for start in range(0, len(unused), _BATCH):
        await db.write(_delete_keys, unused[start : start + _BATCH])


def forget_nodes(conn: Connection, before: datetime) -> None:
    """A revoked node's row is what keeps it out."""
    conn.execute(nodes.delete().where(nodes.c.lost_at < before, nodes.c.revoked_at.is_(None)))


def _named_elsewhere(conn: Connection, before: datetime) -> set[str]:
    original, old = sessions.c.forked_from["session_id"].as_string(), first_id_at("ses", before)
    forked = select(original).where(sessions.c.forked_from.is_not(None), original < old)
    return set(conn.scalars(forked.union(select(runs.c.session_id).where(runs.c.session_id < old))))


def _finished(conn: Connection, before: datetime, after: str) -> list[str]:
    """Ids sort by age, so the primary key finds the old ones."""
    session_id = sessions.c.id
    query = select(session_id).where(
        session_id > after,
        session_id < first_id_at("ses", before),
        sessions.c.ended_at < before,
        exists().where(session_usage.c.session_id == session_id, session_usage.c.unreported_overage_s.is_(None)),
        ~exists().where(recordings.c.session_id == session_id, recordings.c.status != "deleted"),
        ~exists().where(approvals.c.session_id == session_id),
    )
    return list(conn.scalars(query.order_by(session_id).limit(_BATCH)))


def _delete(conn: Connection, session_ids: list[str]) -> int:
    return conn.execute(sessions.delete().where(sessions.c.id.in_(session_ids))).rowcount


def _unused_sign_ins(conn: Connection, before: datetime) -> list[str]:
    ended = select(keys.c.id).where(keys.c.web_session_id.is_not(None), keys.c.expires_at < before)
    users = (sessions, session_usage, artifact_usage, approvals, runs)
    return list(conn.scalars(ended.except_(*(select(table.c.key_id) for table in users))))


def _delete_keys(conn: Connection, key_ids: list[str]) -> None:
    conn.execute(keys.delete().where(keys.c.id.in_(key_ids)))
