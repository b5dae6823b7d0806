"""Ends sockets and streams whose key has been revoked, has expired or has lost a scope."""

import asyncio
from collections import defaultdict
from contextlib import suppress

from redis.exceptions import RedisError
from sqlalchemy.exc import SQLAlchemyError

from cellwright_core.domains.keys.authentication import load_caller
from cellwright_core.infra.database.connection import Database
from cellwright_core.infra.routing.directory import Directory
from cellwright_plumbing.background import Background
from cellwright_wire.errors import AuthenticationError
from cellwright_wire.scopes import Scope

_INTERVAL_S = 0.5


class KeyWatch:
    """Polls, since a published message could be missed. It costs one command however many sockets are open."""

    def __init__(self, db: Database, directory: Directory, background: Background) -> None:
        self._db = db
        self._directory = directory
        self._waiting: defaultdict[str, dict[asyncio.Event, frozenset[Scope]]] = defaultdict(dict)
        background.every(_INTERVAL_S, self._check)

    async def until_lapsed(self, key_id: str) -> None:
        lapsed = asyncio.Event()
        self._waiting[key_id][lapsed] = frozenset()
        try:
            with suppress(RedisError, SQLAlchemyError):  # Then the next check that works notes the scopes.
                self._waiting[key_id][lapsed] = (await load_caller(self._db, self._directory, key_id)).scopes
            await lapsed.wait()
        except AuthenticationError:
            pass
        finally:
            del self._waiting[key_id][lapsed]
            if not self._waiting[key_id]:
                del self._waiting[key_id]

    async def _check(self) -> None:
        if not (key_ids := list(self._waiting)):
            return
        for key_id, cached in zip(key_ids, await self._directory.keys(key_ids), strict=True):
            try:
                caller = await load_caller(self._db, self._directory, key_id, cached or b"")
                caller.require_in_force()
            except AuthenticationError:
                caller = None
            waiting = self._waiting.get(key_id, {})
            for lapsed, scopes in waiting.items():
                if caller is None or scopes - caller.scopes:
                    lapsed.set()
                else:
                    waiting[lapsed] = caller.scopes
