"""Seals a workspace's secrets with its data key, which only the key service can unwrap."""

import hmac
import time
from typing import TypeVar

import aiohttp
from pydantic import BaseModel
from sqlalchemy import Connection, select

from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.database.schema import upsert
from cellwright_core.infra.secrets.tables import data_keys
from cellwright_plumbing.sealing import new_key, seal, unseal
from cellwright_plumbing.transport import raise_problem
from cellwright_protocol.kms import PlainKey, RootVersions, SealedKeyring, WrappedKey
from cellwright_wire.errors import UNAVAILABLE, CellwrightError

M = TypeVar("M", bound=BaseModel)

_CACHE_S = 600


class Secrets:
    def __init__(self, db: Database, kms: aiohttp.ClientSession) -> None:
        self._db = db
        self._kms = kms
        self._cache: dict[str, tuple[float, bytes]] = {}

    async def seal(self, workspace_id: str, owner_id: str, plaintext: bytes) -> bytes:
        """The result opens only for this workspace, as this credential, profile, session or webhook."""
        return seal(await self._data_key(workspace_id), f"{workspace_id}/{owner_id}", plaintext)

    async def unseal(self, workspace_id: str, owner_id: str, sealed: bytes) -> bytes:
        return unseal(await self._data_key(workspace_id), f"{workspace_id}/{owner_id}", sealed)

    async def session_key(self, workspace_id: str, session_id: str) -> bytes:
        """The key that a node seals one session's state with. It says nothing about the workspace's own."""
        return hmac.digest(await self._data_key(workspace_id), f"session key/{session_id}".encode(), "sha256")

    async def rotate_root_key(self) -> tuple[int, int]:
        """Wraps every data key with a new root key. Returns its version, and how many were wrapped."""
        version = (await self._call("/rotate", None, RootVersions)).current
        stale = await self._db.read(_wrapped_before, version)
        for old in stale:
            plain = await self._call("/unwrap", old, PlainKey)
            await self._db.write(_replace, await self._call("/wrap", plain, WrappedKey))
        return version, len(stale)

    async def sealed_keyring(self) -> bytes:
        return (await self._call("/keyring", None, SealedKeyring, "GET")).file.encode()

    async def check_keyring(self) -> int:
        """Unwraps one data key under each root key that is in use. Returns how many those are."""
        await self._call("/versions", None, RootVersions, "GET")
        samples = {key.version: key for key in await self._db.read(_wrapped_before, 2**31 - 1)}
        for sample in samples.values():
            await self._call("/unwrap", sample, PlainKey)
        return len(samples)

    async def _data_key(self, workspace_id: str) -> bytes:
        fresh_until, key = self._cache.get(workspace_id, (0, b""))
        if fresh_until > time.monotonic():
            return key
        wrapped = await self._db.read(_wrapped, workspace_id)
        if wrapped is None:
            proposal = await self._call("/wrap", PlainKey(context=workspace_id, key=new_key().hex()), WrappedKey)
            wrapped = await self._db.write(_keep_first, proposal)
        key = bytes.fromhex((await self._call("/unwrap", wrapped, PlainKey)).key)
        self._cache = {owner: entry for owner, entry in self._cache.items() if entry[0] > time.monotonic()}
        self._cache[workspace_id] = (time.monotonic() + _CACHE_S, key)
        return key

    async def _call(self, path: str, body: BaseModel | None, reply: type[M], method: str = "POST") -> M:
        data = body.model_dump_json() if body else None
        try:
            async with self._kms.request(method, path, data=data, timeout=aiohttp.ClientTimeout(total=5)) as response:
                await raise_problem(response)
                return reply.model_validate_json(await response.read())
        except (aiohttp.ClientError, TimeoutError):
            raise UNAVAILABLE("The key service is unavailable. Try again shortly.") from None
        except CellwrightError as refusal:
            raise UNAVAILABLE(f"The key service refused the plane: {refusal.detail}") from None


_SELECT = select(
    data_keys.c.workspace_id.label("context"), data_keys.c.root_version.label("version"), data_keys.c.wrapped
)


def _wrapped(conn: Connection, workspace_id: str) -> WrappedKey | None:
    row = conn.execute(_SELECT.where(data_keys.c.workspace_id == workspace_id)).mappings().first()
    return None if row is None else WrappedKey.model_validate(row)


def _wrapped_before(conn: Connection, version: int) -> list[WrappedKey]:
    rows = conn.execute(_SELECT.where(data_keys.c.root_version < version)).mappings()
    return [WrappedKey.model_validate(row) for row in rows]


def _keep_first(conn: Connection, key: WrappedKey) -> WrappedKey:
    """Two replicas may each propose a workspace's first key. Both must go on with the same one."""
    values = {"workspace_id": key.context, "root_version": key.version, "wrapped": key.wrapped}
    conn.execute(upsert(conn, data_keys).values(values).on_conflict_do_nothing())
    return _wrapped(conn, key.context) or key


def _replace(conn: Connection, key: WrappedKey) -> None:
    values = {"root_version": key.version, "wrapped": key.wrapped}
    conn.execute(data_keys.update().where(data_keys.c.workspace_id == key.context).values(values))
