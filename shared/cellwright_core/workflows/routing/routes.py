"""Finding a session's node, and calling it. With Redis warm this is one round trip and no SQL.

A session that sleeps is woken on the way, and a call follows one that moves.
"""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any

import aiohttp
from pydantic import BaseModel
from sqlalchemy import Connection
from sqlalchemy.exc import SQLAlchemyError

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.keys.authentication import authenticate_for
from cellwright_core.domains.nodes.repository import find_node
from cellwright_core.domains.sessions.repository import SessionRow, get_session, no_such_session
from cellwright_core.infra.nodes.client import MAX_REPLY_BYTES, NotDeliveredError
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.routing.directory import Entry
from cellwright_core.plane import Plane
from cellwright_core.workflows.placements.wake import wake_session
from cellwright_plumbing.transport import read_capped
from cellwright_protocol.nodes import FALLING_ASLEEP, PLACEMENT_HEADER, UNKNOWN_SESSION
from cellwright_wire.errors import CellwrightError, UnavailableError
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import NODE_UNAVAILABLE, SESSION_CLOSED, SESSION_SLEEPING

_FALLS_ASLEEP_S = 30


class MovedError(NotDeliveredError):
    """The session had left its node. The route has been brought up to date."""


@dataclass
class Route:
    """A caller's way to one of its workspace's live sessions. Paths are below the session's own on the node."""

    plane: Plane
    caller: Caller
    session_id: str
    node: Node
    _: KW_ONLY
    placement: int = 1
    durable: bool = False
    wakes: bool = True
    """If not, a session that sleeps is `session_sleeping`."""

    async def call(self, method: str, path: str, body: BaseModel | None = None, **options: Any) -> bytes:
        async with self.stream(method, path, body, **options) as response:
            return await read_capped(response, MAX_REPLY_BYTES)

    @asynccontextmanager
    async def stream(
        self, method: str, path: str, body: BaseModel | None = None, *, follow: bool = True, **options: Any
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Unless it may `follow` the session, it raises `MovedError`. So it does if `data` may have been used up."""
        async with AsyncExitStack() as stack:
            while True:
                headers = {**(options.get("headers") or {}), PLACEMENT_HEADER: str(self.placement)}
                request = self.plane.nodes.stream(
                    self.node, method, f"/sessions/{self.session_id}{path}", body, **options | {"headers": headers}
                )
                try:
                    response = await stack.enter_async_context(request)
                    break
                except CellwrightError as error:
                    await self._follow(error)
                    if not follow or "data" in options:
                        raise MovedError("The session has just moved to another node. Try again.") from None
            yield response

    async def connect(self, path: str, *, max_bytes: int) -> aiohttp.ClientWebSocketResponse:
        while True:
            placement, whole_path = self.placement, f"/sessions/{self.session_id}{path}"
            try:
                headers = {PLACEMENT_HEADER: str(placement)}
                return await self.plane.nodes.connect(self.node, whole_path, max_bytes=max_bytes, headers=headers)
            except UnavailableError:
                # aiohttp drops the body of a refused upgrade. A plain request gets the same refusal, with its reason.
                await self.call("GET", path)
                if self.placement == placement:
                    raise

    async def find_again(self) -> None:
        found = await _from_sql(self.plane, self.caller, self.session_id, wakes=self.wakes)
        self.node, self.placement = found.node, found.placement

    async def _follow(self, error: CellwrightError) -> None:
        """Returns if the request was not delivered, and the session is now elsewhere. Otherwise it raises."""
        is_leaving, is_unknown = FALLING_ASLEEP.matches(error), UNKNOWN_SESSION.matches(error)
        if not (is_leaving or is_unknown or NODE_UNAVAILABLE.matches(error)):
            raise error
        deadline = time.monotonic() + _FALLS_ASLEEP_S * is_leaving
        with suppress(SQLAlchemyError):
            while True:
                # The route may have outlived its placement, and then SQL knows why that ended.
                row = await self.plane.db.read(get_session, self.caller.workspace_id, self.session_id)
                row.require_running()
                if row.is_asleep or row.placement != self.placement:
                    if not (is_leaving or is_unknown or isinstance(error, NotDeliveredError)):
                        raise error
                    return await self.find_again()
                if time.monotonic() >= deadline:
                    break
                await asyncio.sleep(0.02)
        if is_unknown and not self.durable:
            raise SESSION_CLOSED(f"Session {self.session_id} has ended. Create a new one.") from None
        if is_leaving or is_unknown:
            raise NotDeliveredError("The session is being saved. Try again shortly.") from None
        raise error


async def route_by_token(plane: Plane, token: str, scope: Scope, session_id: str, *, wakes: bool = True) -> Route:
    caller, entry = await authenticate_for(plane.db, plane.directory, token, session_id)
    caller.require(scope)
    return await find_route(plane, caller, session_id, entry, wakes=wakes)


async def find_route(
    plane: Plane, caller: Caller, session_id: str, entry: Entry | None = None, *, wakes: bool = True
) -> Route:
    entry = entry or await plane.directory.look_up(caller.key_id, session_id)
    if not entry.node:
        return await _from_sql(plane, caller, session_id, wakes=wakes)
    if entry.workspace_id.decode() != caller.workspace_id:
        raise no_such_session()
    node = Node.parse(entry.node)
    return Route(plane, caller, session_id, node, placement=entry.placement, durable=bool(entry.durable), wakes=wakes)


async def _from_sql(plane: Plane, caller: Caller, session_id: str, *, wakes: bool) -> Route:
    while True:
        row, node = await plane.db.read(_open, caller.workspace_id, session_id)
        if not row.is_asleep:
            break
        if not wakes:
            raise SESSION_SLEEPING(f"Session {session_id} is sleeping. An action, a read or a take-over wakes it.")
        await wake_session(plane, session_id)
    if node is None:
        raise SESSION_CLOSED(f"Session {session_id} has ended (node_lost). Create a new one.")
    return Route(plane, caller, row.id, node, placement=row.placement, durable=row.options.durable, wakes=wakes)


def _open(conn: Connection, workspace_id: str, session_id: str) -> tuple[SessionRow, Node | None]:
    row = get_session(conn, workspace_id, session_id)
    node = None if row.is_asleep else find_node(conn, row.node_id)
    if node is None and not row.is_asleep:  # It may have been lost since the row was read.
        row = get_session(conn, workspace_id, session_id)
    row.require_running()
    return row, node
