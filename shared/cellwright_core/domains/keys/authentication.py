"""Turns a bearer token into a caller. A token is `cw_<key id>_<secret>`, and only its SHA-256 is stored."""

import re
from functools import cache, lru_cache

from pydantic import Field

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.repository import digest_of, read_caller
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.routing.directory import Directory, Entry
from cellwright_core.infra.settings import EnvSettings
from cellwright_plumbing.tokens import same_secret
from cellwright_wire.errors import RATE_LIMITED, UNAUTHORIZED

_TOKEN = re.compile(r"cw_([0-9a-f]{32})_[0-9a-f]{48}")
_NOT_VALID = "This API key is not valid. Check that it was copied whole, and that it belongs to this server."


class KeySettings(EnvSettings):
    max_requests_per_s: int = Field(
        20_000, ge=1, description="How many requests a second each API key or web session may make, over all replicas."
    )


def key_id_of(token: str) -> str:
    match = _TOKEN.fullmatch(token)
    if match is None:
        raise UNAUTHORIZED(_NOT_VALID if token else "Send an API key in the header `Authorization: Bearer cw_...`.")
    return f"key_{match[1]}"


async def authenticate(db: Database, directory: Directory, token: str) -> Caller:
    caller, _ = await authenticate_for(db, directory, token, "")
    return caller


async def authenticate_for(db: Database, directory: Directory, token: str, session_id: str) -> tuple[Caller, Entry]:
    """Also finds a session's route, in the same trip to Redis."""
    key_id, digest = key_id_of(token), digest_of(token)
    entry = await directory.look_up(key_id, session_id, digest)
    caller = await load_caller(db, directory, key_id, entry.key)
    if not same_secret(digest, caller.digest):
        raise UNAUTHORIZED(_NOT_VALID)
    caller.require_in_force()
    ceiling = _settings().max_requests_per_s
    if entry.requests > (limit := min(caller.max_requests_per_s or ceiling, ceiling)):
        raise RATE_LIMITED(f"This key is past its limit of {limit} requests a second. Slow down.")
    return caller, entry


async def load_caller(db: Database, directory: Directory, key_id: str, cached: bytes | None = None) -> Caller:
    """The key's record, whether or not it is still in force."""
    if cached is None:
        [cached] = await directory.keys([key_id])
    if cached:
        return _parse(cached)
    caller = await db.read(read_caller, key_id)
    if caller is None:
        raise UNAUTHORIZED(_NOT_VALID)
    await directory.cache_key(key_id, caller.model_dump_json())
    return caller


@lru_cache(maxsize=4096)
def _parse(record: bytes) -> Caller:
    return Caller.model_validate_json(record)


@cache
def _settings() -> KeySettings:
    return KeySettings()
