"""Turns a bearer token into a caller. A token is `cw_<key id>_<secret>`, and only its SHA-256 is stored."""

import hashlib
import re
from datetime import datetime
from functools import cache, lru_cache

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Connection, select

from cellwright_core.keys.tables import keys
from cellwright_core.plane import Plane
from cellwright_core.routing.directory import Entry
from cellwright_core.settings import EnvSettings
from cellwright_core.store.schema import now
from cellwright_wire.errors import FORBIDDEN, RATE_LIMITED, UNAUTHORIZED
from cellwright_wire.scopes import Scope
from cellwright_wire.tokens import same_secret

_TOKEN = re.compile(r"cw_([0-9a-f]{32})_[0-9a-f]{48}")
_NOT_VALID = "This API key is not valid. Check that it was copied whole, and that it belongs to this server."


class KeySettings(EnvSettings):
    max_requests_per_s: int = Field(20_000, ge=1, description="For each key, over all replicas.")


class Caller(BaseModel):
    """Who is asking: the record of their key, as Redis caches it."""

    model_config = ConfigDict(frozen=True)

    key_id: str
    workspace_id: str
    scopes: frozenset[Scope]
    digest: str = Field(repr=False)
    expires_at: datetime | None
    revoked_at: datetime | None
    name: str = ""
    user_id: str | None = None
    root_id: str | None = None
    web_session_id: str | None = None
    max_requests_per_s: int | None = None

    @property
    def actor_id(self) -> str:
        """The person, if this is a web session, or else the key."""
        return self.user_id if self.web_session_id and self.user_id else self.key_id

    @property
    def family(self) -> str:
        """The same for a key and every key made from it, since whoever holds the first can hold them all.

        A person is a family alone, apart from the keys that they made.
        """
        return self.root_id or self.actor_id

    def require(self, scope: Scope) -> None:
        if scope not in self.scopes:
            if self.web_session_id:
                raise FORBIDDEN(f"Your role in this workspace lacks the {scope} scope. Ask one of its owners.")
            raise FORBIDDEN(f"This key lacks the {scope} scope. Use one that has it.")

    def require_in_force(self) -> None:
        if self.revoked_at is not None:
            raise UNAUTHORIZED("This key was revoked.")
        if self.expires_at is not None and self.expires_at <= now():
            raise UNAUTHORIZED("This key has expired.")


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def key_id_of(token: str) -> str:
    match = _TOKEN.fullmatch(token)
    if match is None:
        raise UNAUTHORIZED(_NOT_VALID if token else "Send an API key in the header `Authorization: Bearer cw_...`.")
    return f"key_{match[1]}"


async def authenticate(plane: Plane, token: str) -> Caller:
    caller, _ = await authenticate_for(plane, token, "")
    return caller


async def authenticate_for(plane: Plane, token: str, session_id: str) -> tuple[Caller, Entry]:
    """Also finds a session's route, in the same trip to Redis."""
    key_id, digest = key_id_of(token), digest_of(token)
    entry = await plane.directory.look_up(key_id, session_id, digest)
    caller = await load_caller(plane, key_id, entry.key)
    if not same_secret(digest, caller.digest):
        raise UNAUTHORIZED(_NOT_VALID)
    caller.require_in_force()
    ceiling = _settings().max_requests_per_s
    if entry.requests > (limit := min(caller.max_requests_per_s or ceiling, ceiling)):
        raise RATE_LIMITED(f"This key is past its limit of {limit} requests a second. Slow down.")
    return caller, entry


async def load_caller(plane: Plane, key_id: str, cached: bytes | None = None) -> Caller:
    """The key's record, whether or not it is still in force."""
    if cached is None:
        [cached] = await plane.directory.keys([key_id])
    if cached:
        return _parse(cached)
    caller = await plane.db.read(read_caller, key_id)
    if caller is None:
        raise UNAUTHORIZED(_NOT_VALID)
    await plane.directory.cache_key(key_id, caller.model_dump_json())
    return caller


def read_caller(conn: Connection, key_id: str) -> Caller | None:
    row = conn.execute(select(keys, keys.c.id.label("key_id")).where(keys.c.id == key_id)).mappings().first()
    return None if row is None else Caller.model_validate(row)


@lru_cache(maxsize=4096)
def _parse(record: bytes) -> Caller:
    return Caller.model_validate_json(record)


@cache
def _settings() -> KeySettings:
    return KeySettings()
