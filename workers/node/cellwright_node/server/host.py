"""The sessions of this node. It has the last word on its own capacity."""

import asyncio
import shutil
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import structlog

from cellwright_node.browsers.browser import BrowserContext, ContextRecord
from cellwright_node.browsers.extensions import ExtensionStore
from cellwright_node.browsers.pool import BROWSER_FAILED, Growth, Pool
from cellwright_node.browsers.runtimes.base import Runtime
from cellwright_node.capture.recorder import Start
from cellwright_node.capture.recording.spool import Spool
from cellwright_node.cdp.connection import CdpError
from cellwright_node.page.pages import Pages
from cellwright_node.server.disk_limit import enforce_disk_limit
from cellwright_node.server.floods import Floods
from cellwright_node.server.settings import NodeSettings, memory_load, spare_browsers
from cellwright_node.session.arrival import open_journal
from cellwright_node.session.journal import Journal
from cellwright_node.session.lifecycle import Session, State
from cellwright_plumbing.addresses import AddressRules
from cellwright_plumbing.background import Background, log_failure
from cellwright_plumbing.disk import DISK_FULL, NEARLY_FULL_BYTES, free_bytes
from cellwright_protocol.nodes import NODE_FULL, UNKNOWN_SESSION, Allocation, SessionSecrets, SessionSpec, weight_of
from cellwright_protocol.segments import SegmentReader
from cellwright_wire.errors import INVALID_REQUEST, UnavailableError
from cellwright_wire.ids import is_id
from cellwright_wire.sessions import EndReason

log = structlog.get_logger()

_TICK_S = 0.25
_DISK_CHECK_S = 1
_ASSIGN_TIMEOUT_S = 30


class Host:
    def __init__(self, settings: NodeSettings, runtime: Runtime, full_runtime: Runtime) -> None:
        self.settings = settings
        self.sessions: dict[str, Session] = {}
        self.draining = False
        self.news = asyncio.Event()
        """Set when the plane should hear from us before the next heartbeat is due."""
        own_ports = set(settings.closed_ports)
        growth = Growth(settings.remember_bursts_s, self._most_warm, follows_demand=settings.binding.warm > 0)
        full_growth = replace(
            growth, most=lambda warm: self._most_warm(warm + len(self.pool.warm)) - len(self.pool.warm)
        )
        self.pool = Pool(runtime, settings.binding.warm, own_ports, Pages, growth)
        self.pools = {"shell": self.pool, "full": Pool(full_runtime, settings.warm_full, own_ports, Pages, full_growth)}
        self.extensions = ExtensionStore(settings.node_dir / "extensions")
        self.spool = Spool(settings.node_dir, settings.min_free_disk_mb * 2**20)
        self._full_runtime = full_runtime
        self._rules = AddressRules(settings.allow_egress, own_ports)
        self._folder = settings.node_dir / "sessions"
        self._alive = settings.node_dir / "alive"
        self._allocating: dict[str, tuple[SessionSpec, asyncio.Task[None]]] = {}
        self._resuming: set[str] = set()
        self._releasing: dict[str, asyncio.Task[None]] = {}
        self._background = Background()

    async def start(self) -> None:
        """Takes back the sessions that an earlier process left, proves that a browser works, and warms some."""
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._background.spawn(self.spool.run(self.spool.revalidate))
        await self._adopt()
        self._alive.touch()
        if self.sessions:  # They must be served at once, and whether or not a new browser can start.
            self._background.spawn(self.pool.probe())
        else:
            await self.pool.probe()
        for pool in self.pools.values():
            pool.start()
        self._background.every(60, self.extensions.sweep)
        self._background.every(_TICK_S, self._tick)
        self._background.every(_DISK_CHECK_S, self._check_disk)
        floods = Floods()
        self._background.every(_TICK_S, lambda: floods.check(self.in_state(State.SERVING)))

    async def close(self) -> None:
        """Leaves every session running, for the next process to adopt."""
        await self._background.close()
        await asyncio.gather(*(pool.close() for pool in self.pools.values()))

    def in_state(self, *states: State) -> list[Session]:
        return [session for session in self.sessions.values() if session.state in states]

    def get(self, session_id: str) -> Session:
        if session_id not in self.sessions:
            raise UNKNOWN_SESSION("This node has no such session.")
        return self.sessions[session_id]

    @property
    def taken(self) -> float:
        """The slots that are in use."""
        weights = {session.id: session.weight for session in self.in_state(State.WAITING, State.SERVING)}
        return sum((weights | {name: weight_of(spec.options) for name, (spec, _) in self._allocating.items()}).values())

    @property
    def load(self) -> float:
        """At 1 it takes no more sessions."""
        return max(self.taken / self.settings.capacity, memory_load(self.settings))

    async def allocate(self, allocation: Allocation, mirror: SegmentReader | None = None) -> None:
        """Starts exactly the placement that it is given. Safe to repeat."""
        spec = allocation.spec
        if not is_id(spec.id):
            raise INVALID_REQUEST("Not a session id.")
        while (held := self._spec_of(spec.id)) and held.placement != spec.placement:
            if held.placement > spec.placement:
                raise NODE_FULL("This node has a later placement of this session.")
            await self.release(spec.id, discard=True)
        if held is None:
            is_full = self.taken + weight_of(spec.options) > self.settings.capacity or memory_load(self.settings) >= 1
            if self.draining or is_full:
                raise NODE_FULL("Every node is full. Close a session, or try again shortly.")
            if spec.options.record or spec.options.saves_profile or mirror:
                self.spool.require_room()
            elif free_bytes(self._folder) < NEARLY_FULL_BYTES:
                raise DISK_FULL("The node's disk is full, so no session was started.")
            task = self._background.spawn(self._allocate(allocation, mirror))
            self._allocating[spec.id] = (spec, task)
            task.add_done_callback(lambda _: self._allocating.pop(spec.id))
        if spec.id in self._allocating:
            await asyncio.shield(self._allocating[spec.id][1])

    def _most_warm(self, warm: int) -> int:
        by_memory = warm + spare_browsers(self.settings)
        return 0 if self.draining else int(min(self.settings.max_warm, self.settings.capacity - self.taken, by_memory))

    def _spec_of(self, session_id: str) -> SessionSpec | None:
        if session_id in self._allocating:
            return self._allocating[session_id][0]
        return self.sessions[session_id].spec if session_id in self.sessions else None

    def resume(self, session_id: str, secrets: SessionSecrets) -> None:
        """Lets an adopted session serve again, now that the plane has confirmed it."""
        session = self.sessions.get(session_id)
        if session and session in self.adopted:
            self._resuming.add(session_id)
            task = self._background.spawn(self._serve(session, secrets, None, "adopted"))
            task.add_done_callback(lambda _: self._resuming.discard(session_id))

    @property
    def adopted(self) -> list[Session]:
        """The sessions that wait for the plane to send their secrets again."""
        return [s for s in self.in_state(State.WAITING) if s.id not in self._allocating and s.id not in self._resuming]

    def release(self, session_id: str, *, discard: bool = False) -> asyncio.Future[None]:
        """Ends a session if it has not ended, and forgets it. A discarded one leaves no bundle. Safe to repeat."""
        if session_id not in self._releasing:
            task = self._releasing[session_id] = self._background.spawn(self._release(session_id, discard=discard))
            task.add_done_callback(lambda _: self._releasing.pop(session_id))
        released = asyncio.shield(self._releasing[session_id])
        released.add_done_callback(lambda _: released.cancelled() or released.exception())  # The task's is logged.
        return released

    async def _adopt(self) -> None:
        for draft in self._folder.glob("*.arriving"):
            shutil.rmtree(draft)
        journals = {folder: Journal(folder / "journal") for folder in self._folder.iterdir()}
        wanted: dict[ContextRecord, SessionSpec] = {}
        for folder, journal in list(journals.items()):
            spec, record = journal.spec.get(), journal.context.get()
            if spec is None or record is None:
                journals.pop(folder).close()
                shutil.rmtree(folder)
            elif journal.outcome.get() is None:
                wanted[record] = spec
        contexts: dict[ContextRecord, BrowserContext[Pages]] = {}
        for kind, pool in self.pools.items():
            contexts |= await pool.adopt(
                {r: s.workspace_id for r, s in wanted.items() if s.options.browser_kind == kind}
            )
        for folder, journal in journals.items():
            record = None if journal.outcome.get() else journal.context.get()
            session = self._add(folder, journal, contexts.get(record) if record else None)
            session.recorder.recording.load()
            if record and session.context is None:
                session.record_outcome(EndReason.NODE_LOST, datetime.fromtimestamp(self._alive.stat().st_mtime, UTC))
        if wanted:
            log.info("sessions adopted", adopted=len(contexts), lost=len(wanted) - len(contexts))

    async def _allocate(self, allocation: Allocation, mirror: SegmentReader | None) -> None:
        spec = allocation.spec
        if spec.options.browser_kind == "full":
            self._full_runtime.require_installed()
        if spec.options.extensions:
            self.extensions.require(spec.options.extensions, contained=self.pool.seals or self.settings.trust_cdp)
        pool = self.pools[spec.options.browser_kind]
        context = await pool.take(spec.options.tier, spec.workspace_id)
        folder = self._folder / spec.id
        try:
            journal = await open_journal(folder, allocation, context.record, mirror)
        except BaseException as error:
            pool.give_back(context)
            if not isinstance(error, OSError | UnavailableError):
                raise
            log.error("journal not written", error=str(error))
            raise DISK_FULL("The node cannot write to its disk, so no session was started.") from None
        session = self._add(folder, journal, context)
        if mirror:
            await asyncio.to_thread(session.recorder.recording.load)
        await self._serve(session, allocation.secrets, allocation.state, "woke" if mirror else "started")

    def _add(self, folder: Path, journal: Journal, context: BrowserContext[Pages] | None) -> Session:
        max_bytes = self.settings.recording_max_mb * 2**20
        self.sessions[folder.name] = Session(folder, journal, context, max_bytes, self._on_end)
        return self.sessions[folder.name]

    async def _serve(self, session: Session, secrets: SessionSecrets, state: str | None, start: Start) -> None:
        try:
            async with asyncio.timeout(_ASSIGN_TIMEOUT_S):
                await session.serve(secrets, self._rules, self.extensions, state, start)
        except Exception as error:
            await session.stop(EndReason.BROWSER_CRASHED if start == "adopted" else EndReason.OPEN_FAILED)
            if isinstance(error, CdpError | OSError):
                raise BROWSER_FAILED(f"The browser did not take the session's settings: {error!r}") from None
            raise

    async def _release(self, session_id: str, *, discard: bool) -> None:
        if discard and session_id in self._allocating and session_id not in self.sessions:
            await asyncio.wait([self._allocating[session_id][1]])
        if session := self.sessions.get(session_id):
            await session.stop(EndReason.NODE_LOST)
            await session.release(None if discard else self.spool)
            del self.sessions[session_id]
        if discard and session_id in self._allocating:
            await asyncio.wait([self._allocating[session_id][1]])

    def _on_end(self, session: Session) -> None:
        context = session.context
        assert session.outcome
        assert context
        pool = self.pools[session.spec.options.browser_kind]
        session.recorder.finish(session.outcome).add_done_callback(lambda _: pool.give_back(context))
        if not session.stop_was_asked:
            self.news.set()

    async def _check_disk(self) -> None:
        await enforce_disk_limit(self.in_state(State.WAITING, State.SERVING))

    async def _tick(self) -> None:
        for session in list(self.sessions.values()):
            try:
                session.tick()
            except Exception as error:  # The other sessions' time must still run out.
                log_failure(f"the upkeep of {session.id}", error)
        self._alive.touch()
