"""Ends sockets and streams whose key has been revoked or has expired."""

import asyncio
from collections import defaultdict

from cellwright_core.keys.auth import load_caller
from cellwright_core.plane import Plane
from cellwright_wire.errors import AuthenticationError

_INTERVAL_S = 0.5


class KeyWatch:
    """Polls, since a published message could be missed. It costs one command however many sockets are open."""

    def __init__(self, plane: Plane) -> None:
        self._plane = plane
        self._waiting: defaultdict[str, set[asyncio.Event]] = defaultdict(set)
        plane.background.every(_INTERVAL_S, self._check)

    async def until_lapsed(self, key_id: str) -> None:
        lapsed = asyncio.Event()
        self._waiting[key_id].add(lapsed)
        try:
            await lapsed.wait()
        finally:
            self._waiting[key_id].discard(lapsed)
            if not self._waiting[key_id]:
                del self._waiting[key_id]

    async def _check(self) -> None:
        if not (key_ids := list(self._waiting)):
            return
        for key_id, cached in zip(key_ids, await self._plane.directory.keys(key_ids), strict=True):
            try:
                (await load_caller(self._plane, key_id, cached or b"")).require_in_force()
            except AuthenticationError:
                for lapsed in self._waiting.get(key_id, ()):
                    lapsed.set()
