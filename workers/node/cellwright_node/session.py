"""One session on this node, from its allocation or adoption until its folder is given up."""

import asyncio
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from enum import Enum, auto
from pathlib import Path

import structlog

from cellwright_node.browser import Seat, SeatRecord
from cellwright_node.cdp.attendance import Attendance
from cellwright_node.egress.gate import Gate
from cellwright_node.events import Events
from cellwright_node.journal import Journal
from cellwright_node.live.view import LiveView
from cellwright_node.page.engine import Assignment
from cellwright_node.recording.bundling import Contents
from cellwright_node.recording.recorder import Recorder
from cellwright_node.recording.screencast import Screencast
from cellwright_node.recording.spool import Spool
from cellwright_node.steps import Steps
from cellwright_node.vault.custody import Custody
from cellwright_plumbing.addresses import AddressRules
from cellwright_plumbing.background import log_failure
from cellwright_protocol.nodes import Counters, Outcome, SessionSecrets, SessionSpec
from cellwright_wire.actions import File
from cellwright_wire.errors import UnavailableError
from cellwright_wire.policy import DEFAULT_IDLE_TIMEOUT_S
from cellwright_wire.sessions import NODE_UNAVAILABLE, SESSION_CLOSED, EndReason

log = structlog.get_logger()


class State(Enum):
    WAITING = auto()
    """Seated, but without its secrets. It has no egress, and serves nothing."""
    SERVING = auto()
    STOPPING = auto()
    ENDED = auto()


class Session:
    seat: Seat
    steps: Steps
    screencast: Screencast
    live: LiveView
    custody: Custody

    def __init__(
        self, folder: Path, journal: Journal, max_recording_bytes: int, on_end: Callable[["Session"], None]
    ) -> None:
        self.folder = folder
        self.journal = journal
        self.spec = SessionSpec.model_validate(journal.state["spec"])
        self.id = self.spec.id
        self.seat_record = SeatRecord.model_validate(journal.state["seat"])
        self.outcome = Outcome.model_validate(journal.state["outcome"]) if "outcome" in journal.state else None
        self.state = State.ENDED if self.outcome else State.WAITING
        self.ended = asyncio.Event()
        self.events = Events()
        self.attendance = Attendance()
        self.recorder = Recorder(folder, journal, self.spec, max_recording_bytes, lambda: self.attendance.clients > 0)
        self.stop_was_asked = False
        """Whether the plane asked for the end, and so needs no heartbeat to learn of it."""
        self._on_end = on_end
        self._gate: Gate | None = None
        self._stopping: asyncio.Task[Outcome] | None = None
        self._callers = 0
        self._active_at = time.monotonic()
        self._adopted_download_bytes = sum(file.size for file, _ in self.downloads)

    def sit(self, seat: Seat) -> None:
        self.seat = seat
        seat.on_lost = lambda: self.stop(EndReason.BROWSER_CRASHED)

    @property
    def downloads(self) -> list[tuple[File, Path]]:
        """Those that are complete, each with where its bytes are."""
        files = map(File.model_validate, self.journal.collections["files"].values())
        return [(f, self.folder / "files" / f.id) for f in files if (f.kind, f.status) == ("download", "complete")]

    @property
    def download_bytes(self) -> int:
        """Of those that are complete."""
        return self.seat.engine.files.download_bytes if self._gate else self._adopted_download_bytes

    @property
    def counters(self) -> Counters:
        egress_bytes = self._gate.used_bytes if self._gate else self.journal.state.get("egress_bytes", 0)
        return self.outcome or Counters(actions=self.journal.state.get("seq", 0), egress_bytes=egress_bytes)

    @property
    def is_abandoned(self) -> bool:
        return self.spec.options.close_on_disconnect and self.attendance.deserted

    async def serve(
        self, secrets: SessionSecrets, rules: AddressRules, state: str | None = None, *, adopted: bool = False
    ) -> None:
        """Applies the session's settings and its first `state` to its browser, and opens its way out."""
        options, key = self.spec.options, bytes.fromhex(secrets.key)
        redactor = self.events.redactor = self.seat.engine.tabs.redactor
        passwords = self.events.passwords = self.seat.engine.tabs.passwords
        self.custody = Custody(self.journal, redactor, passwords, key, secrets.hidden)
        if adopted and redactor:  # The browser repeats its console to a new connection, before we know what to hide.
            self.seat.engine.console.clear()
            self.seat.engine.network.clear()
        gate = Gate(rules, options.policy, secrets.proxy, self.journal.state.get("egress_bytes", 0))
        await self.seat.engine.assign(Assignment(options, gate, self.events, self.journal, self.folder))
        self.screencast = Screencast(self.seat.engine.tabs)
        if self.state is State.WAITING:
            await self.recorder.start(
                self.seat, self.events, self.screencast, self.custody, key, state, adopted=adopted
            )
        if self.state is State.WAITING and adopted:
            await self.seat.engine.downloads.give_up_interrupted()
        if self.state is State.WAITING:
            self.steps = Steps(self.seat.engine, self.journal, self.events, options.policy, key, self.custody)
            self.live = LiveView(self.id, self.seat.engine.tabs, self.journal, self.events)
            self.steps.admit = self.live.controls.require_agent
            self.steps.before_action.append(self.recorder.before_action)
            self._gate = gate
            self.seat.proxy.open(gate)
            self.state, self._active_at = State.SERVING, time.monotonic()

    def require_serving(self) -> None:
        if self.state is State.WAITING:
            raise NODE_UNAVAILABLE("The node has just restarted, and is taking this session back. Try again shortly.")
        if self.state is not State.SERVING:
            reason = f" ({self.outcome.reason})" if self.outcome else ""
            raise SESSION_CLOSED(f"Session {self.id} has ended{reason}. Create a new one.")

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Wraps every call and socket that needs the browser. The session is not idle until it is over."""
        self.require_serving()
        self._callers += 1
        try:
            yield
        finally:
            self._callers -= 1
            self._active_at = time.monotonic()

    def tick(self) -> None:
        """Ends the session if its time is up, and writes its counters and whatever has waited for room on the disk."""
        # Without its key it could not save. The plane either sends that, or has it killed.
        if self.state is State.SERVING or (self.state is State.WAITING and not self.spec.options.saves_profile):
            self._stop_if_due()
        if self.state is State.SERVING and self._gate:
            self.journal.set("egress_bytes", self._gate.used_bytes)
            self.live.tick()
            self.steps.holds.tick()
        with suppress(UnavailableError, OSError):
            self.journal.flush()
            self.recorder.tape.flush()

    def _stop_if_due(self) -> None:
        if self._gate and self.steps.holds.pending:
            self._active_at = time.monotonic()
        idle_s = 0 if self._callers or self.state is State.WAITING else time.monotonic() - self._active_at
        if datetime.now(UTC) >= self.spec.expires_at:
            self.stop(EndReason.MAX_DURATION)
        elif self.is_abandoned:
            self.stop(EndReason.CLOSED)
        elif idle_s >= (self.spec.options.policy.idle_timeout_s or DEFAULT_IDLE_TIMEOUT_S):
            self.stop(EndReason.IDLE_TIMEOUT)

    def stop(self, reason: EndReason) -> asyncio.Future[Outcome]:
        """Ends the session, whether or not the result is awaited. The first reason given is the one that holds."""
        if self._stopping is None:
            self._stopping = asyncio.create_task(self._stop(reason, was_serving=self.state is State.SERVING))
            self.state = State.ENDED if self.outcome else State.STOPPING
        return asyncio.shield(self._stopping)

    def record_outcome(self, reason: EndReason, ended_at: datetime, *, state_is_final: bool = False) -> Outcome:
        self.outcome = Outcome(
            reason=reason,
            ended_at=ended_at,
            actions=self.counters.actions,
            egress_bytes=self.counters.egress_bytes,
            downloads=len(self.downloads),
            restrictions=self.journal.state.get("restrictions", []),
            state_is_final=state_is_final,
        )
        self.state = State.ENDED
        self.journal.set("outcome", self.outcome.model_dump(mode="json"))
        return self.outcome

    async def release(self, spool: Spool) -> None:
        """Puts an ended session's recording and downloads in the spool, and gives up the rest."""
        assert self.outcome
        await asyncio.wait([self.recorder.finish(self.outcome)])
        if self.spec.options.record or self.downloads:
            contents = Contents(self.spec, self.outcome, self.recorder.tape, self.downloads)
            await spool.run(spool.publish, contents, self.folder)
        self.journal.close()
        (self.folder / "journal").unlink(missing_ok=True)  # A folder that is partly removed must not be adopted.
        await asyncio.to_thread(shutil.rmtree, self.folder)

    async def _stop(self, reason: EndReason, *, was_serving: bool) -> Outcome:
        """Whatever fails on the way, the session ends and its browser goes. Every later call gets this one result."""
        if self.outcome:
            return self.outcome
        ended_at, final = datetime.now(UTC), False
        self.ended.set()
        with _logged("closing a session's egress"):
            self.seat.proxy.shut()
        if was_serving:
            with _logged("closing a live view"):
                self.live.close()
            with _logged("ending a session's steps"):
                await self.steps.close()
            with _logged("saving a session's last state"):
                final = self.spec.options.saves_profile and await self.recorder.save_last_state()
        outcome = self.record_outcome(reason, ended_at, state_is_final=final)
        log.info("session ended", session=self.id, reason=reason)
        self._on_end(self)
        return outcome


@contextmanager
def _logged(work: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_failure(work, error)
