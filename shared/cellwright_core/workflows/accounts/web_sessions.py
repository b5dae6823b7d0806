"""Web sessions. In each workspace that it enters, a session acts through an unlisted key with its role's scopes.

That key's token is derived from the cookie. So a web session is looked up, rate-limited, given tickets and revoked
exactly as an API key is.
"""

import hmac
import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from cellwright_core.domains.accounts.repository import UserRow
from cellwright_core.domains.accounts.settings import account_settings
from cellwright_core.domains.accounts.tables import users, web_sessions
from cellwright_core.domains.keys.authentication import key_id_of
from cellwright_core.domains.keys.repository import announce, digest_of, revoke_keys
from cellwright_core.domains.keys.service import change_keys
from cellwright_core.domains.keys.tables import keys
from cellwright_core.domains.teams.repository import record_everywhere, role_of
from cellwright_core.domains.workspaces.repository import lock_workspace
from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.plane import Plane
from cellwright_wire.accounts import WebSession
from cellwright_wire.errors import NOT_FOUND, UNAUTHORIZED
from cellwright_wire.ids import is_id, new_id
from cellwright_wire.scopes import ROLE_SCOPES

_SIGNED_OUT = "You are signed out. Sign in again."


@dataclass(frozen=True)
class Device:
    address: str
    user_agent: str


@dataclass(frozen=True)
class Person:
    """Someone who is signed in, apart from any workspace."""

    user: UserRow
    web_session_id: str
    cookie: str = field(repr=False)


def csrf_token(plane: Plane, cookie: str) -> str:
    return plane.signer.mac("csrf", cookie)


def key_token(cookie: str, workspace_id: str) -> str:
    derived = hmac.digest(cookie.encode(), workspace_id.encode(), "sha512").hex()
    return f"cw_{derived[:32]}_{derived[32:80]}"


def start_session(conn: Connection, user: UserRow, device: Device, method: str) -> Person:
    person = Person(user, new_id("web"), secrets.token_urlsafe(32))
    whence = {"address": device.address[:100], "user_agent": device.user_agent[:300]}
    life = {"created_at": now(), "expires_at": now() + timedelta(days=account_settings().web_session_days)}
    row = {"id": person.web_session_id, "user_id": user.id, "digest": digest_of(person.cookie)}
    conn.execute(web_sessions.insert(), row | whence | life)
    record_everywhere(conn, user, "account.signed_in", {"method": method, **whence})
    return person


def find_person(conn: Connection, cookie: str) -> Person:
    query = select(users, web_sessions.c.id.label("web_session_id")).join_from(web_sessions, users)
    query = query.where(web_sessions.c.digest == digest_of(cookie), web_sessions.c.expires_at > now())
    row = conn.execute(query).mappings().first()
    if row is None:
        raise UNAUTHORIZED(_SIGNED_OUT if cookie else "Sign in first. This route is for people, and takes no API key.")
    return Person(UserRow.model_validate(row), row["web_session_id"], cookie)


async def enter_workspace(plane: Plane, cookie: str, workspace_id: str) -> None:
    """Makes the session's key for this workspace, or revives it for someone who left and came back."""
    await change_keys(plane.db, plane.directory, _enter, await plane.db.read(find_person, cookie), workspace_id)


def list_sessions(conn: Connection, person: Person) -> list[WebSession]:
    query = select(web_sessions).where(web_sessions.c.user_id == person.user.id, web_sessions.c.expires_at > now())
    rows = conn.execute(query.order_by(web_sessions.c.id.desc())).mappings()
    return [WebSession.model_validate({**row, "current": row["id"] == person.web_session_id}) for row in rows]


def sign_out(conn: Connection, user: UserRow, web_session_id: str) -> None:
    if not is_id(web_session_id) or not end_sessions(conn, user.id, web_sessions.c.id == web_session_id):
        raise NOT_FOUND("You have no such web session.")
    record_everywhere(conn, user, "account.signed_out")


def end_sessions(conn: Connection, user_id: str, *which: ColumnElement[bool]) -> list[str]:
    ending = web_sessions.delete().where(web_sessions.c.user_id == user_id, *which)
    ended = list(conn.scalars(ending.returning(web_sessions.c.id)))
    revoke_keys(conn, keys.c.web_session_id.in_(ended))
    return ended


async def forget_expired_sessions(plane: Plane) -> None:
    """The rows of their keys stay, since sessions and usage name them."""

    def forget(conn: Connection) -> list[str]:
        conn.execute(web_sessions.delete().where(web_sessions.c.expires_at < now()))
        lately = keys.c.expires_at.between(now() - timedelta(days=1), now())
        return list(conn.scalars(select(keys.c.id).where(lately)))

    if expired := await plane.db.write(forget):
        await plane.directory.forget_keys(expired)


def _enter(conn: Connection, person: Person, workspace_id: str) -> None:
    # Both locks make this wait for a sign-out or a change of role that is under way.
    session = select(web_sessions.c.expires_at).where(web_sessions.c.id == person.web_session_id)
    if (expires_at := conn.scalar(session.with_for_update())) is None:
        raise UNAUTHORIZED(_SIGNED_OUT)
    lock_workspace(conn, workspace_id)
    if (role := role_of(conn, workspace_id, person.user.id)) is None:
        raise NOT_FOUND("There is no such workspace.")
    token = key_token(person.cookie, workspace_id)
    rights = {"scopes": sorted(ROLE_SCOPES[role]), "revoked_at": None}
    statement = upsert(conn, keys).values(
        id=key_id_of(token),
        workspace_id=workspace_id,
        name=person.user.email,
        digest=digest_of(token),
        policy={},
        user_id=person.user.id,
        web_session_id=person.web_session_id,
        created_at=now(),
        expires_at=expires_at,
        **rights,
    )
    conn.execute(statement.on_conflict_do_update(index_elements=["id"], set_=rights))
    announce(conn, key_id_of(token))
