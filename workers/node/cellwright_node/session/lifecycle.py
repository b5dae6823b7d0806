"""One session on this node, from its allocation or adoption until its folder is given up."""

import asyncio
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from enum import Enum, auto
from pathlib import Path
from typing import Any

import structlog

from cellwright_node.actions.batches import BatchRunner
from cellwright_node.actions.dispatch import Dispatcher
from cellwright_node.browsers.browser import BrowserContext
from cellwright_node.browsers.egress.rules import EgressRules
from cellwright_node.browsers.extensions import ExtensionStore
from cellwright_node.capture.recorder import Recorder, Start
from cellwright_node.capture.recording.screencast import Screencast
from cellwright_node.capture.recording.spool import Spool
from cellwright_node.capture.segments import SessionFolder
from cellwright_node.guards.holds import Holds
from cellwright_node.guards.vault import VaultGuard
from cellwright_node.page.engine import Engine
from cellwright_node.page.model.assignment import Assignment
from cellwright_node.page.pages import Pages
from cellwright_node.session.cdp_clients import CdpClients
from cellwright_node.session.journal import Journal
from cellwright_node.session.live_view import LiveView
from cellwright_node.session.reopening import resume_after_sleep
from cellwright_node.session.services import Services
from cellwright_node.session.teacher import Teacher
from cellwright_plumbing.addresses import AddressRules
from cellwright_plumbing.background import log_failure
from cellwright_protocol.nodes import (
    FALLING_ASLEEP,
    UNKNOWN_SESSION,
    Counters,
    Outcome,
    SessionSecrets,
    Sleep,
    weight_of,
)
from cellwright_protocol.recording.bundle import Contents
from cellwright_protocol.segments import Extent
from cellwright_wire.approvals import APPROVAL_REQUIRED
from cellwright_wire.errors import UnavailableError
from cellwright_wire.policy import DEFAULT_IDLE_TIMEOUT_S
from cellwright_wire.results import File
from cellwright_wire.sessions import NODE_UNAVAILABLE, SESSION_BUSY, SESSION_CLOSED, EndReason

log = structlog.get_logger()


class State(Enum):
    WAITING = auto()
    """It has a browser, but not its secrets. It has no egress, and serves nothing."""
    SERVING = auto()
    STOPPING = auto()
    ENDED = auto()


class Session:
    def __init__(
        self,
        folder: Path,
        journal: Journal,
        context: BrowserContext[Pages] | None,
        max_recording_bytes: int,
        on_end: Callable[["Session"], None],
    ) -> None:
        """`context` is None for an adopted session whose browser has gone."""
        spec = journal.spec.get()
        assert spec
        self.id = spec.id
        self.spec = spec
        self.folder = folder
        self.journal = journal
        self.context = context
        self.outcome = journal.outcome.get()
        self.state = State.ENDED if self.outcome else State.WAITING
        self.ended = asyncio.Event()
        self.cdp_clients = CdpClients()
        self.recorder = Recorder(folder, journal, spec, max_recording_bytes, lambda: self.cdp_clients.count > 0)
        self.files = SessionFolder(folder, journal, self.recorder.recording)
        self.stop_was_asked = False
        """Whether the plane asked for the end, and so needs no heartbeat to learn of it."""
        self._services: Services | None = None
        self._on_end = on_end
        self._stopping: asyncio.Task[Outcome] | None = None
        self._callers = 0
        self._sleep_requests = 0
        self.falls_asleep = bool(self.outcome and self.outcome.asleep)
        self._active_at = time.monotonic()
        self._adopted_download_bytes = sum(file.size for file, _ in self.downloads)
        if context:
            context.on_lost = lambda: self.stop(
                EndReason.BROWSER_CRASHED, asleep=spec.options.durable and self.state is State.SERVING
            )

    @property
    def downloads(self) -> list[tuple[File, Path]]:
        """Those that are complete, each with where its bytes are."""
        files = self.journal.files.read().values()
        return [(f, self.folder / "files" / f.id) for f in files if (f.kind, f.status) == ("download", "complete")]

    @property
    def download_bytes(self) -> int:
        """Of those that are complete."""
        return self._services.engine.files.download_bytes if self._services else self._adopted_download_bytes

    @property
    def counters(self) -> Counters:
        egress_bytes = self._services.egress.used_bytes if self._services else self.journal.egress_bytes.get()
        actions, failed_steps = self.journal.last_seq.get(), self.journal.failed_steps.get()
        return self.outcome or Counters(actions=actions, failed_steps=failed_steps, egress_bytes=egress_bytes)

    @property
    def is_abandoned(self) -> bool:
        held = self._services and self._services.live.controls.current
        return self.spec.options.close_on_disconnect and self.cdp_clients.all_left and not held

    @property
    def weight(self) -> float:
        return weight_of(self.spec.options)

    async def serve(
        self,
        secrets: SessionSecrets,
        addresses: AddressRules,
        extensions: ExtensionStore,
        state: str | None,
        start: Start,
    ) -> None:
        """Applies the session's settings and its first `state` to its browser, and opens its way out."""
        assert self.context
        journal, options, key = self.journal, self.spec.options, bytes.fromhex(secrets.key)
        pages, adopted, restored = self.context.pages, start == "adopted", None
        vault = VaultGuard(journal, pages.events.redactor, pages.events.passwords, key, secrets.hidden)
        if options.extensions:
            vault.allow_script()
            pages.tabs.expects_new_tab = lambda: self.cdp_clients.count > 0
        if adopted and pages.events.redactor:
            # The browser repeats its console to a new connection, before we know what to hide.
            pages.console.clear()
            pages.network.clear()
        egress = EgressRules(addresses, options.policy, secrets.proxy, journal.egress_bytes.get())
        engine = Engine(pages, Assignment(options, egress, journal, self.folder))
        await engine.apply_settings()
        screencast = Screencast(pages.tabs)
        # It may be stopped during any of these waits.
        if self.state is State.WAITING:
            restored = await self.recorder.start(self.context, screencast, vault, key, state, start)
        if self.state is State.WAITING and adopted:
            await pages.downloads.give_up_interrupted()
        if self.state is State.WAITING:
            holds, live = Holds(journal.sealed_holds, pages.events, key), LiveView(self.id, engine, screencast, journal)
            pages.events.listen(self._count_failure)
            dispatcher = Dispatcher(engine, journal.last_seq, options.policy, vault, holds, live.controls.require_agent)
            batches = BatchRunner(engine, dispatcher, holds, journal, key, self.recorder.before_action, live.controls)
            teacher = Teacher(engine, journal.last_seq, self.recorder.before_action)
            self._services = Services(self.context, egress, engine, vault, holds, screencast, live, batches, teacher)
            self.context.proxy.open(egress)
            if options.extensions and not adopted:  # Once they have a way out, and before any page is opened.
                await extensions.install(options.extensions, self.context)
            if start == "woke":
                await resume_after_sleep(self._services, journal, restored)
                await self.recorder.finish_restoring()
        if self.state is State.WAITING:
            self.state, self._active_at = State.SERVING, time.monotonic()

    def services(self) -> Services:
        """Raises unless it is serving. Using them this way does not count as activity."""
        if self.state is State.WAITING:
            raise NODE_UNAVAILABLE("The node has just restarted, and is taking this session back. Try again shortly.")
        if self.falls_asleep:
            raise FALLING_ASLEEP("The session is being saved. Try again shortly.")
        if self.state is not State.SERVING or self._services is None:
            reason = f" ({self.outcome.reason})" if self.outcome else ""
            raise SESSION_CLOSED(f"Session {self.id} has ended{reason}. Create a new one.")
        return self._services

    @contextmanager
    def in_use(self) -> Iterator[Services]:
        """Wraps every call and socket that needs the browser. The session is not idle until it is over."""
        services = self.services()
        self._callers += 1
        try:
            yield services
        finally:
            self._callers -= 1
            self._active_at = time.monotonic()
            self._sleep_if_asked()

    async def sleep(self, order: Sleep) -> Outcome:
        """Ends this placement at the first moment when nobody is using it. It may have ended otherwise by then."""
        if self.state is State.WAITING:
            self.services()
        self._sleep_requests += 1
        try:
            self._sleep_if_asked()
            with suppress(TimeoutError):
                await asyncio.wait_for(self.ended.wait(), order.wait_s)
        finally:
            self._sleep_requests -= 1
        if self.state is State.SERVING and not order.force and (why := self._why_busy()):
            raise SESSION_BUSY(f"Session {self.id} cannot sleep while {why}. Try again after that.")
        self.stop_was_asked = True
        return await self.stop(EndReason.CLOSED, asleep=True)

    async def segment(self, start: Extent) -> Iterator[bytes]:
        """All that the folder has gained since `start`."""
        if self._stopping:
            await asyncio.shield(self._stopping)
        await (self.recorder.finish(self.outcome) if self.outcome else self.recorder.until_kept())
        if (self._stopping and not self.falls_asleep) or (self.outcome and not self.outcome.asleep):
            raise UNKNOWN_SESSION("The session has ended.")
        self.journal.egress_bytes.set(self.counters.egress_bytes)
        return self.files.chunks(self.files.cut(start, self.counters, self.journal.restrictions.get()))

    def tick(self) -> None:
        """Ends the session if its time is up, and writes its counters and whatever has waited for room on the disk."""
        # Without its key it could not save. The plane either sends that, or has it killed.
        if self.state is State.SERVING or (self.state is State.WAITING and not self.spec.options.saves_profile):
            self._stop_if_due()
        if self.state is State.SERVING and (services := self._services):
            self.journal.egress_bytes.set(services.egress.used_bytes)
            services.live.tick()
            services.holds.tick()
            self.recorder.tick()
            self._sleep_if_asked()
        with suppress(UnavailableError, OSError):
            self.journal.flush()
            self.recorder.recording.flush()

    def _count_failure(self, kind: str, data: dict[str, Any]) -> None:
        if kind == "action" and not data["ok"] and data["error"]["code"] != APPROVAL_REQUIRED.name:
            self.journal.failed_steps.set(self.journal.failed_steps.get() + 1)

    def _stop_if_due(self) -> None:
        if self._services and (self._services.holds.pending or self._services.live.controls.involves_person):
            self._active_at = time.monotonic()
        idle_s = 0 if self._callers or self.state is State.WAITING else time.monotonic() - self._active_at
        if datetime.now(UTC) >= self.spec.expires_at:
            self.stop(EndReason.MAX_DURATION)
        elif self.is_abandoned:
            self.stop(EndReason.CLOSED)
        elif idle_s >= (self.spec.options.policy.idle_timeout_s or DEFAULT_IDLE_TIMEOUT_S):
            if self.spec.options.on_idle == "close":
                self.stop(EndReason.IDLE_TIMEOUT)
            elif not self._why_busy():
                self.stop(EndReason.IDLE_TIMEOUT, asleep=True)

    def _sleep_if_asked(self) -> None:
        if self._sleep_requests and self.state is State.SERVING and not self._why_busy():
            self.stop_was_asked = True
            self.stop(EndReason.CLOSED, asleep=True)

    @property
    def is_waited_for(self) -> bool:
        """Whether a caller, a client or a person is waiting for the browser now."""
        services, clients = self.services(), self.cdp_clients
        is_called = self._callers > clients.sockets or clients.unanswered > 0 or services.batches.is_busy
        return is_called or services.live.controls.involves_person

    def _why_busy(self) -> str | None:
        assert self._services
        reasons = {
            "a CDP client is connected": self.cdp_clients.count,
            "a person has control, or has been asked for help": self._services.live.controls.involves_person,
            "an approval is pending": self._services.holds.pending,
            "a file is on its way": self._services.engine.files.any_under_way,
            "a call is under way": self._callers or self._services.batches.is_busy,
        }
        return next((reason for reason, holds in reasons.items() if holds), None)

    def stop(self, reason: EndReason, *, asleep: bool = False) -> asyncio.Future[Outcome]:
        """Ends the session, whether or not the result is awaited. The first reason given is the one that holds."""
        if self._stopping is None:
            self.falls_asleep |= asleep and not self.outcome
            self._stopping = asyncio.create_task(self._stop(reason))
            self.state = State.ENDED if self.outcome else State.STOPPING
        return asyncio.shield(self._stopping)

    def record_outcome(self, reason: EndReason, ended_at: datetime, *, state_is_final: bool = False) -> Outcome:
        self.outcome = Outcome(
            reason=reason,
            ended_at=ended_at,
            actions=self.counters.actions,
            failed_steps=self.counters.failed_steps,
            egress_bytes=self.counters.egress_bytes,
            downloads=len(self.downloads),
            restrictions=self.journal.restrictions.get(),
            state_is_final=state_is_final,
            asleep=self.falls_asleep,
        )
        self.state = State.ENDED
        self.journal.outcome.set(self.outcome)
        return self.outcome

    async def release(self, spool: Spool | None) -> None:
        """Puts an ended session's recording and downloads in the spool, if one is given, and gives up the rest."""
        assert self.outcome
        await asyncio.wait([self.recorder.finish(self.outcome)])
        if spool and (self.spec.options.record or self.downloads):
            contents = Contents(self.spec, self.outcome, self.recorder.recording, self.downloads)
            contents.end_events()
            await spool.run(spool.publish, contents, self.folder)
        self.journal.close()
        (self.folder / "journal").unlink(missing_ok=True)  # A folder that is partly removed must not be adopted.
        await asyncio.to_thread(shutil.rmtree, self.folder)

    async def _stop(self, reason: EndReason) -> Outcome:
        """Whatever fails on the way, the session ends and its browser goes. Every later call gets this one result."""
        if self.outcome:
            return self.outcome
        ended_at, final = datetime.now(UTC), False
        self.ended.set()
        if self.context:
            with _logged("closing a session's egress"):
                self.context.proxy.shut()
        if self._services:
            with _logged("closing a live view"):
                self._services.live.close()
            with _logged("ending a session's steps"):
                await self._services.batches.close()
            with _logged("saving a session's last state"):
                if self.falls_asleep or self.spec.options.saves_profile:
                    final = await self.recorder.save_last_state(views=self.falls_asleep)
        outcome = self.record_outcome(reason, ended_at, state_is_final=final)
        log.info("session fell asleep" if outcome.asleep else "session ended", session=self.id, reason=reason)
        self._on_end(self)
        return outcome


@contextmanager
def _logged(work: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        log_failure(work, error)
