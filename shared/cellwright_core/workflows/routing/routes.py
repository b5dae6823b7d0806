"""Finding a live session's node, and calling it. With Redis warm this is one round trip and no SQL."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

import aiohttp
from pydantic import BaseModel
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.authentication import authenticate_for
from cellwright_core.domains.nodes.repository import find_node
from cellwright_core.domains.sessions.repository import SessionRow, get_session, no_such_session
from cellwright_core.infra.nodes.client import MAX_REPLY_BYTES
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.routing.directory import Entry
from cellwright_core.plane import Plane
from cellwright_plumbing.transport import read_capped
from cellwright_protocol.nodes import UNKNOWN_SESSION
from cellwright_wire.errors import CellwrightError, UnavailableError
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import NODE_UNAVAILABLE, SESSION_CLOSED


@dataclass(frozen=True)
class Route:
    """A caller's way to one of its workspace's live sessions. Paths are below the session's own on the node."""

    plane: Plane
    caller: Caller
    session_id: str
    node: Node

    async def call(self, method: str, path: str, body: BaseModel | None = None, **options: Any) -> bytes:
        async with self.stream(method, path, body, **options) as response:
            return await read_capped(response, MAX_REPLY_BYTES)

    @asynccontextmanager
    async def stream(
        self, method: str, path: str, body: BaseModel | None = None, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        try:
            path = f"/sessions/{self.session_id}{path}"
            async with self.plane.nodes.stream(self.node, method, path, body, **options) as response:
                yield response
        except CellwrightError as error:
            if not UNKNOWN_SESSION.matches(error) and not NODE_UNAVAILABLE.matches(error):
                raise
            # The route may have outlived its session, and then SQL knows why that ended.
            with suppress(SQLAlchemyError):
                (await self.plane.db.read(get_session, self.caller.workspace_id, self.session_id)).require_running()
            if UNKNOWN_SESSION.matches(error):
                raise SESSION_CLOSED(f"Session {self.session_id} has ended. Create a new one.") from None
            raise

    async def connect(self, path: str, *, max_bytes: int) -> aiohttp.ClientWebSocketResponse:
        try:
            return await self.plane.nodes.connect(self.node, f"/sessions/{self.session_id}{path}", max_bytes=max_bytes)
        except UnavailableError:
            # aiohttp drops the body of a refused upgrade. A plain request gets the same refusal, with its reason.
            await self.call("GET", path)
            raise


async def route_by_token(plane: Plane, token: str, scope: Scope, session_id: str) -> Route:
    caller, entry = await authenticate_for(plane.db, plane.directory, token, session_id)
    caller.require(scope)
    return await find_route(plane, caller, session_id, entry)


async def find_route(plane: Plane, caller: Caller, session_id: str, entry: Entry | None = None) -> Route:
    entry = entry or await plane.directory.look_up(caller.key_id, session_id)
    if entry.node:
        if entry.workspace_id.decode() != caller.workspace_id:
            raise no_such_session()
        return Route(plane, caller, session_id, Node.parse(entry.node))
    row, node = await plane.db.read(_running, caller.workspace_id, session_id)
    return Route(plane, caller, row.id, node)


def _running(conn: Connection, workspace_id: str, session_id: str) -> tuple[SessionRow, Node]:
    row = get_session(conn, workspace_id, session_id)
    row.require_running()
    node = find_node(conn, row.node_id)
    if node is None:
        raise SESSION_CLOSED(f"Session {session_id} has ended (node_lost). Create a new one.")
    return row, node
