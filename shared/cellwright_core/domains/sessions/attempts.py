"""The batches that a durable session has been sent, written before they are, since its journal can go with its host."""

import hashlib

from sqlalchemy import ColumnElement, Connection

from cellwright_core.domains.sessions.repository import load_session
from cellwright_core.domains.sessions.tables import session_attempts
from cellwright_core.infra.database.schema import upsert


def note_attempt(conn: Connection, session_id: str, placement: int, key: str) -> bool | None:
    """Whether an earlier try went to a host that was then lost. None if this placement is over."""
    row = load_session(conn, session_id, lock=True)
    if (row.status, row.placement) != ("running", placement):
        return None
    sends = session_attempts.c.sends
    statement = upsert(conn, session_attempts).values(session_id=session_id, digest=_digest(key), sends=1)
    statement = statement.on_conflict_do_update(index_elements=["session_id", "digest"], set_={sends: sends + 1})
    return bool(conn.execute(statement.returning(session_attempts.c.in_doubt)).scalar_one())


def withdraw_attempt(conn: Connection, session_id: str, key: str) -> None:
    """For a try that certainly did not reach the session."""
    conn.execute(session_attempts.update().where(_of(session_id, key)).values(sends=session_attempts.c.sends - 1))
    conn.execute(session_attempts.delete().where(_of(session_id, key), session_attempts.c.sends <= 0))


def settle_attempts(conn: Connection, session_id: str, *, host_lost: bool) -> None:
    """At the end of a placement. Unless its host was lost, the mirror's journal has them all."""
    ours = session_attempts.c.session_id == session_id
    if host_lost:
        conn.execute(session_attempts.update().where(ours).values(in_doubt=True))
    else:
        conn.execute(session_attempts.delete().where(ours, ~session_attempts.c.in_doubt))


def forget_attempts(conn: Connection, session_id: str) -> None:
    conn.execute(session_attempts.delete().where(session_attempts.c.session_id == session_id))


def _of(session_id: str, key: str) -> ColumnElement[bool]:
    return (session_attempts.c.session_id == session_id) & (session_attempts.c.digest == _digest(key))


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:32]
