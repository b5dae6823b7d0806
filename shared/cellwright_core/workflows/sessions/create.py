"""Creating a session: lease the slots, write the row, then have the node allocate exactly that id."""

import asyncio
import random
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from sqlalchemy import Connection, bindparam, select
from sqlalchemy.exc import IntegrityError

from cellwright_core.domains.callers.identity import Caller
from cellwright_core.domains.nodes.repository import find_node
from cellwright_core.domains.profiles.repository import take_profile
from cellwright_core.domains.sessions.repository import Purpose, SessionRow, label_digests
from cellwright_core.domains.sessions.service import emit_session
from cellwright_core.domains.sessions.tables import session_labels, sessions
from cellwright_core.domains.vault.service import inherited_secrets
from cellwright_core.infra.database.schema import now
from cellwright_core.infra.nodes.records import Node
from cellwright_core.infra.routing.slots import Refusal
from cellwright_core.plane import Plane
from cellwright_core.workflows.actions.batch import act, raise_for_failure
from cellwright_core.workflows.extensions.delivery import deliver_extensions
from cellwright_core.workflows.placements.allocation import ALLOCATE_TIMEOUT_S, explain_refusal, keys_for, spec_of
from cellwright_core.workflows.placements.checkpoints import checkpoint
from cellwright_core.workflows.placements.rebuild import rebuild_routing
from cellwright_core.workflows.placements.terms import Terms, settle_terms
from cellwright_core.workflows.routing.routes import Route
from cellwright_core.workflows.sessions.close import await_save, close_session
from cellwright_core.workflows.sessions.first_state import Seed, first_state
from cellwright_protocol.nodes import Allocation
from cellwright_wire.actions import Batch, Navigate, NewTab
from cellwright_wire.errors import IDEMPOTENCY_CONFLICT, UNAVAILABLE, CellwrightError, ConflictError, UnavailableError
from cellwright_wire.ids import new_id
from cellwright_wire.results import Step
from cellwright_wire.scopes import Scope
from cellwright_wire.sessions import EndReason, Proxy, SessionOptions

_BY_IDEMPOTENCY_KEY = select(sessions).where(
    sessions.c.workspace_id == bindparam("workspace_id"), sessions.c.idempotency_key == bindparam("key")
)
_STILL_STARTING = (sessions.c.id == bindparam("session_id")) & (sessions.c.status == "starting")
_MARK_RUNNING = sessions.update().where(_STILL_STARTING).values(status="running")


async def create_session(
    plane: Plane,
    caller: Caller,
    options: SessionOptions,
    idempotency_key: str | None = None,
    purpose: Purpose = "session",
    seed: Seed | None = None,
) -> SessionRow:
    """A running session, already at `options.url` if that is set. A repeat of the key gets the same session."""
    if options.profile:
        caller.require(Scope.PROFILES_USE)
        await await_save(plane, caller.workspace_id, options.profile.name)
    row, node = await _Placement(plane, caller, options, idempotency_key, purpose, seed).run()
    urls = [options.url] if options.url else seed.urls if seed else []
    if node and row.status == "running" and row.placement == 1:
        if urls:
            route = Route(plane, caller, row.id, node, durable=options.durable)
            await _open_first_pages(route, row, urls, reviewed=bool(options.profile or seed))
        elif options.durable:
            async with _closed_on_failure(plane, row):
                await checkpoint(plane, row.id)
    return row


class _Placement:
    def __init__(
        self,
        plane: Plane,
        caller: Caller,
        options: SessionOptions,
        idempotency_key: str | None,
        purpose: Purpose,
        seed: Seed | None,
    ) -> None:
        self._seed = seed
        self._purpose = purpose
        self._plane = plane
        self._caller = caller
        self._options = options
        self._key = idempotency_key
        request = options.model_dump_json() + (seed.point.model_dump_json() if seed and seed.point else "")
        self._digest = plane.signer.mac("request", request) if idempotency_key else None
        self._refused: set[str] = set()
        self._last_error: CellwrightError | None = None

    async def run(self) -> tuple[SessionRow, Node | None]:
        deadline = time.monotonic() + self._plane.settings.create_wait_s
        found = await self._plane.db.read(self._earlier_or_terms)
        while True:
            placed = await (self._place(found) if isinstance(found, Terms) else self._finish_earlier(*found))
            if isinstance(placed, tuple):
                return placed
            overdue = time.monotonic() > deadline
            if placed is not None and not overdue:
                await asyncio.sleep(random.uniform(0.02, 0.2))
                self._refused.clear()
                continue
            # A repeat of this very request may be what holds the slot.
            found = await self._plane.db.read(self._earlier_or_terms)
            if placed is not None and isinstance(found, Terms):
                raise explain_refusal(placed, found, self._last_error)
            if time.monotonic() > deadline + ALLOCATE_TIMEOUT_S:
                raise self._last_error or UNAVAILABLE("No node could start a browser. Try again shortly.")

    def _earlier_or_terms(self, conn: Connection) -> tuple[SessionRow, Node | None] | Terms:
        keys = {"workspace_id": self._caller.workspace_id, "key": self._key}
        earlier = conn.execute(_BY_IDEMPOTENCY_KEY, keys).mappings().first() if self._key else None
        if earlier is None:
            return settle_terms(conn, self._caller.workspace_id, self._caller.key_id, self._options)
        if earlier["request_digest"] != self._digest:
            raise IDEMPOTENCY_CONFLICT("This Idempotency-Key was used for a different request. Send a new key.")
        return SessionRow.model_validate(earlier), find_node(conn, earlier["node_id"])

    async def _place(self, terms: Terms) -> tuple[SessionRow, Node] | Refusal | None:
        """None means that this try came to nothing, and that another may follow at once."""
        plane, session_id = self._plane, new_id("ses")
        node = await plane.slots.reserve(
            session_id,
            self._caller.workspace_id,
            terms.concurrency,
            terms.pool,
            self._refused,
            shared=terms.options.tier == "shared",
        )
        if isinstance(node, Refusal):
            if node is Refusal.REBUILDING:
                await rebuild_routing(plane)
            return node
        row = self._new_row(session_id, node, terms)
        try:
            if proxy := terms.options.proxy:
                row.sealed_proxy = await plane.secrets.seal(row.workspace_id, row.id, proxy.model_dump_json().encode())
            await plane.db.write_unsynced(_insert, row)
        except BaseException as error:
            await plane.slots.release(row.slot)
            if isinstance(error, IntegrityError):
                return None
            # A repeat of this very request may be what holds the profile.
            if isinstance(error, ConflictError) and not isinstance(await plane.db.read(self._earlier_or_terms), Terms):
                return None
            raise
        return await self._allocate(row, node)

    async def _finish_earlier(self, row: SessionRow, node: Node | None) -> tuple[SessionRow, Node | None] | None:
        """The first try may still be under way, or have died with its replica. Every step of it is repeatable."""
        return await self._allocate(row, node) if row.status == "starting" and node else (row, node)

    async def _allocate(self, row: SessionRow, node: Node) -> tuple[SessionRow, Node] | None:
        plane = self._plane
        try:
            # If Redis was rebuilt before the row was written, the lease is gone and the slot may be another's.
            if not await plane.slots.confirm(row.slot):
                await abandon(plane, row)
                return None
            secrets = await keys_for(plane, row)
            state = await first_state(plane, row, self._seed, secrets)
            secrets.hidden += await inherited_secrets(plane.db, plane.secrets, row.workspace_id, row.restrictions)
            allocation = Allocation(spec=spec_of(row), secrets=secrets, state=state)
        except BaseException:
            await abandon(plane, row)
            raise
        try:
            await deliver_extensions(plane, node, row.workspace_id, row.options)
            await plane.nodes.call(node, "PUT", f"/sessions/{row.id}", allocation, timeout_s=ALLOCATE_TIMEOUT_S)
        except CellwrightError as error:
            await abandon(plane, row)
            if not isinstance(error, UnavailableError):
                raise
            self._refused.add(node.id)
            self._last_error = error
            return None
        if not await plane.db.write_unsynced(_mark_running, row):
            return None
        row.status = "running"
        return row, node

    def _new_row(self, session_id: str, node: Node, terms: Terms) -> SessionRow:
        proxy = terms.options.proxy
        return SessionRow(
            id=session_id,
            workspace_id=self._caller.workspace_id,
            key_id=self._caller.key_id,
            node_id=node.id,
            region=node.region,
            purpose=self._purpose,
            status="starting",
            options=terms.options.model_copy(update={"url": None, "proxy": proxy and Proxy(server=proxy.server)}),
            cdp_refusal=terms.cdp_refusal(node),
            restrictions=self._seed.state.restrictions if self._seed else [],
            forked_from=self._seed.point if self._seed else None,
            idempotency_key=self._key,
            request_digest=self._digest,
            created_at=(created_at := now()),
            expires_at=created_at + timedelta(seconds=terms.max_duration_s),
        )


async def abandon(plane: Plane, row: SessionRow) -> None:
    """Forgets a session that never started. If its node did allocate it, the next heartbeat has it killed."""
    await plane.slots.release(row.slot)
    if not await plane.db.write(_delete_if_starting, row.id):
        await plane.slots.restore([row.slot])


@asynccontextmanager
async def _closed_on_failure(plane: Plane, row: SessionRow) -> AsyncIterator[None]:
    """A caller who is told of a failure gets no id."""
    try:
        yield
    except CellwrightError:
        await plane.db.write(_free_idempotency_key, row.id)
        await close_session(plane, row, EndReason.OPEN_FAILED)
        raise


async def _open_first_pages(route: Route, row: SessionRow, urls: list[str], *, reviewed: bool) -> None:
    """Only the last tab has to load.

    A browser that holds nobody's login is not `reviewed`: it loads its first page as any stranger could.
    """
    if reviewed and row.options.policy.approvals == "all":
        urls = urls[-1:]  # Only one action can be pending.
    async with _closed_on_failure(route.plane, row):
        for number, url in enumerate(urls):
            batch = Batch(actions=[NewTab(url=url) if number else Navigate(url=url)], snapshot="none")
            reply = await act(route, batch, f"open {row.id} {number}", reviewed=reviewed)
        if not (step := Step.model_validate_json(reply)).approval:
            raise_for_failure(step)


def _insert(conn: Connection, row: SessionRow) -> None:
    if row.options.profile and (row.options.saves_profile or not row.forked_from):
        profile = take_profile(conn, row.workspace_id, row.id, row.options.profile)
        row.restrictions = sorted({*row.restrictions, *profile.restrictions})
    conn.execute(sessions.insert(), row.model_dump())
    if digests := label_digests(row.options.metadata):
        labels = [{"workspace_id": row.workspace_id, "digest": digest, "session_id": row.id} for digest in digests]
        conn.execute(session_labels.insert(), labels)


def _mark_running(conn: Connection, row: SessionRow) -> bool:
    started = conn.execute(_MARK_RUNNING, {"session_id": row.id}).rowcount == 1
    if started:
        emit_session(conn, "session.created", row)
    return started


def _delete_if_starting(conn: Connection, session_id: str) -> bool:
    """False if a repeat of the request has started the session meanwhile."""
    conn.execute(sessions.delete().where(_STILL_STARTING), {"session_id": session_id})
    return conn.scalar(select(sessions.c.id).where(sessions.c.id == session_id, sessions.c.status == "running")) is None


def _free_idempotency_key(conn: Connection, session_id: str) -> None:
    conn.execute(sessions.update().where(sessions.c.id == session_id).values(idempotency_key=None))
