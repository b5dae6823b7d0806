"""Profiles in SQL, and the lease that lets one session at a time write to each."""

import unicodedata
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Connection, Select, select

from cellwright_core.domains.profiles.tables import profiles
from cellwright_core.domains.sessions.tables import is_live, sessions
from cellwright_core.domains.usage.repository import meter_stored_bytes
from cellwright_core.infra.database.paging import PageRequest, fetch_page
from cellwright_core.infra.database.schema import now, upsert
from cellwright_core.infra.storage.removal import REMOVE_PREFIX
from cellwright_core.infra.tasks.repository import TaskKind, add_task
from cellwright_wire.base import Listing
from cellwright_wire.errors import NOT_FOUND
from cellwright_wire.ids import is_id, new_id
from cellwright_wire.profiles import PROFILE_IN_USE, Profile
from cellwright_wire.sessions import ProfileUse

LABEL_PROFILE = TaskKind("label_profile", "recordings")

_READERS_FINISH = timedelta(minutes=2)


class ProfileRow(Profile):
    workspace_id: str
    version: str | None

    @property
    def prefix(self) -> str:
        return profile_prefix(self.workspace_id, self.id)

    def key(self, version: str) -> str:
        return f"{self.prefix}/{version}/state"

    def describe(self) -> Profile:
        return Profile.model_validate(self.model_dump())

    def require_free(self) -> None:
        if self.held_by:
            raise PROFILE_IN_USE(
                f"Session {self.held_by} is live, and will save to the profile {self.name!r}. "
                "Close that session, or only read the profile, with save=false."
            )


class Version(BaseModel):
    """A state that is in storage, but is not the profile's until it is committed."""

    version: str
    size: int
    sites: list[str]
    restrictions: list[str]


@dataclass(frozen=True)
class Save:
    profile: ProfileRow
    version: Version
    whole: bool


def profile_prefix(workspace_id: str, profile_id: str) -> str:
    return f"{workspace_id}/profiles/{profile_id}"


def fold(name: str) -> str:
    return unicodedata.normalize("NFKC", " ".join(name.split())).casefold()


def find_profile(conn: Connection, workspace_id: str, name: str, *, lock: bool = False) -> ProfileRow | None:
    """`name` may be its id."""
    named = (profiles.c.folded_name == fold(name)) | (profiles.c.id == name)
    wanted = (profiles.c.workspace_id == workspace_id, named)
    if lock:  # Apart, so that the next statement sees the session of a writer that held this lock first.
        conn.execute(select(profiles.c.id).where(*wanted).with_for_update())
    row = conn.execute(_with_holder().where(*wanted).order_by(profiles.c.id)).mappings().first()
    return None if row is None else ProfileRow.model_validate(row)


def get_profile(conn: Connection, workspace_id: str, name: str, *, lock: bool = False) -> ProfileRow:
    if profile := find_profile(conn, workspace_id, name, lock=lock):
        return profile
    raise NOT_FOUND(
        f"There is no profile {name!r} in this workspace. A session with save=true, or an import, makes one."
    )


def ensure_profile(conn: Connection, workspace_id: str, name: str) -> ProfileRow:
    """The profile, locked. It is made, empty, if there is none."""
    if profile := find_profile(conn, workspace_id, name, lock=True):
        return profile
    if name.startswith("prf_") and is_id(name):
        raise NOT_FOUND(f"There is no profile with the id {name} in this workspace. To make one, give a name.")
    empty = {"size": 0, "sites": [], "restrictions": [], "created_at": now()}
    values = {"id": new_id("prf"), "workspace_id": workspace_id, "name": name, "folded_name": fold(name), **empty}
    conn.execute(upsert(conn, profiles).values(values).on_conflict_do_nothing())
    return get_profile(conn, workspace_id, name, lock=True)


def list_profiles(conn: Connection, workspace_id: str, name: str | None, page: PageRequest) -> Listing[Profile]:
    query = _with_holder().where(profiles.c.workspace_id == workspace_id)
    if name:
        query = query.where(profiles.c.folded_name == fold(name))
    rows, cursor = fetch_page(conn, query, profiles.c.id, page)
    return Listing(data=[Profile.model_validate(row) for row in rows], next_cursor=cursor)


def profiles_of(conn: Connection, workspace_id: str | None = None) -> list[ProfileRow]:
    """By default, of every workspace."""
    query = _with_holder().where(profiles.c.workspace_id == workspace_id) if workspace_id else _with_holder()
    return [ProfileRow.model_validate(row) for row in conn.execute(query).mappings()]


def take_profile(conn: Connection, workspace_id: str, session_id: str, use: ProfileUse) -> ProfileRow:
    """In the transaction that inserts the session."""
    if not use.save:
        return get_profile(conn, workspace_id, use.name)
    profile = ensure_profile(conn, workspace_id, use.name)
    if profile.held_by != session_id:
        profile.require_free()
    conn.execute(profiles.update().where(profiles.c.id == profile.id).values(holder_id=session_id))
    return profile


def commit_version(conn: Connection, profile: ProfileRow, new: Version, saved_at: datetime) -> None:
    """`profile` must be locked, or leased."""
    conn.execute(profiles.update().where(profiles.c.id == profile.id).values(saved_at=saved_at, **new.model_dump()))
    meter_stored_bytes(conn, profile.workspace_id, new.size - profile.size)
    request_label(conn, profile)
    if profile.version:
        discard_version(conn, profile, profile.version, now() + _READERS_FINISH)


def request_label(conn: Connection, profile: ProfileRow) -> None:
    add_task(conn, LABEL_PROFILE, f"{profile.workspace_id}/{profile.id}")


def discard_version(conn: Connection, profile: ProfileRow, version: str, at: datetime | None = None) -> None:
    """If a recent backup names the version, it stays for as long as that backup needs it."""
    add_task(conn, REMOVE_PREFIX, f"{profile.prefix}/{version}", not_before=at)


def delete_profile(conn: Connection, workspace_id: str, name: str) -> ProfileRow:
    profile = get_profile(conn, workspace_id, name, lock=True)
    profile.require_free()
    conn.execute(profiles.delete().where(profiles.c.id == profile.id))
    meter_stored_bytes(conn, workspace_id, -profile.size)
    add_task(conn, REMOVE_PREFIX, profile.prefix)
    return profile


def _with_holder() -> Select[*tuple[Any, ...]]:
    holder = select(sessions.c.id).where(sessions.c.id == profiles.c.holder_id, is_live).scalar_subquery()
    return select(profiles, holder.label("held_by"))
