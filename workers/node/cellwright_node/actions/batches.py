"""Runs a session's batches: one at a time, each under a deadline, and each idempotency key at most once."""

import asyncio
import base64
import hmac
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Sequence
from itertools import takewhile
from typing import Protocol

from cellwright_node.actions.dispatch import Dispatcher, NotJournalledError, TakenOverError
from cellwright_node.actions.running_batch import BatchCaller, RunningBatch
from cellwright_node.actions.seen_snapshots import SeenSnapshots
from cellwright_node.disk.journal_file import JournalFile
from cellwright_node.guards.holds import Held, Holds
from cellwright_node.page.engine import Engine
from cellwright_node.page.model.changes import now
from cellwright_plumbing.background import Background
from cellwright_plumbing.sealing import seal, unseal
from cellwright_protocol.holds import FillAnswer, FillQuestion
from cellwright_wire.actions import DEFAULT_TIMEOUT_MS, Action, Batch
from cellwright_wire.approvals import APPROVAL_VOID
from cellwright_wire.errors import IDEMPOTENCY_CONFLICT, UNAVAILABLE, UnavailableError
from cellwright_wire.live import HUMAN_IN_CONTROL, Handoff
from cellwright_wire.results import OUTCOME_UNKNOWN, TIMEOUT, ActionResult, HeldAction, Step

# Past this, a journal keeps each step's results but not its snapshot or screenshot.
_FULL_REPLIES_BYTES = 256 * 2**20
_KEPT_QUESTIONS = 4


class Handoffs(Protocol):
    @property
    def current(self) -> Handoff | None: ...

    def take_news(self) -> bool: ...


class BatchRunner:
    def __init__(
        self,
        engine: Engine,
        dispatcher: Dispatcher,
        holds: Holds,
        journal: JournalFile,
        key: bytes,
        before_action: Callable[[], Awaitable[None]],
        handoffs: Handoffs,
    ) -> None:
        """`before_action` is awaited before each action that waits for its turn."""
        self._engine = engine
        self._dispatcher = dispatcher
        self._holds = holds
        self._journal = journal
        self._key = key
        self._before_action = before_action
        self._handoffs = handoffs
        self.seen = SeenSnapshots(engine.tabs.events)
        self._turn = asyncio.Lock()
        self._running: dict[str, RunningBatch] = {}
        self._asked: OrderedDict[str, RunningBatch] = OrderedDict()
        self._tasks: set[asyncio.Task[bytes]] = set()
        self._approved: asyncio.Task[bytes] | None = None
        self._background = Background()

    async def run(self, batch: Batch, key: str | None, caller: BatchCaller) -> bytes | FillQuestion:
        """The step, as JSON. A batch goes on if its caller hangs up, so that a retry finds its result."""
        running = self._new(batch, batch.tab, caller)
        if key is not None:
            # Keyed, since the batch may hold a password.
            running.digest = hmac.new(self._key, batch.model_dump_json().encode(), "sha256").hexdigest()[:32]
            if first := self._running.get(key) or self._journal.attempts.get(key):
                if first.digest != running.digest:
                    raise IDEMPOTENCY_CONFLICT("This Idempotency-Key was used for a different batch. Send a new key.")
                return await self._repeat(key)
            if caller.may_have_run:
                return self._cut_off()
        if batch.actions and self._handoffs.current:  # Nothing is read or kept, so it can be sent again and again.
            return Step(ok=False, results=[self._paused()]).model_dump_json().encode()
        return await self._start(running, key).outcome()

    async def run_approved(self, hold_id: str, *, may_have_run: bool = False) -> bytes | FillQuestion:
        """It takes no turn: the agent may be in a `wait` for its result, and any other action has made it void."""
        key = f"\0{hold_id}"  # No header can hold this, so no caller can claim it.
        if key in self._running or key in self._journal.attempts:
            return await self._repeat(key)
        if may_have_run:
            return self._cut_off()
        held = self._holds.get(hold_id)
        if held.status != "pending":
            raise APPROVAL_VOID(held.why_ended or "The node restarted as it was about to run.")
        self._dispatcher.require_agent()
        self._begin(key, "")  # On a full disk, it stays pending.
        self._holds.approve(held)
        batch = Batch(actions=[held.action], timeout_ms=max(held.timeout_ms, DEFAULT_TIMEOUT_MS))
        caller = BatchCaller(held.key_id, stores_reply=held.stores_reply)
        running = self._start(self._new(batch, held.tab, caller, held), key)
        self._approved = running.task
        return await running.outcome()

    async def answer(self, question_id: str, answer: FillAnswer) -> bytes | FillQuestion:
        if (running := self._asked.get(question_id)) is None:
            raise UNAVAILABLE("The node restarted in the middle of this batch. Send it again with the same key.")
        running.answer(question_id, answer)
        return await running.outcome()

    @property
    def is_busy(self) -> bool:
        return any(not task.done() for task in self._tasks)

    async def close(self) -> None:
        """Ends the running batch and those that wait. Once this returns, no action touches the page."""
        await self._background.close()
        await self._engine.downloads.finish()

    def _new(self, batch: Batch, tab: str | None, caller: BatchCaller, approved: Held | None = None) -> RunningBatch:
        return RunningBatch(batch, now() + batch.timeout_ms / 1000, tab, caller, self._note_question, approved)

    def _start(self, running: RunningBatch, key: str | None) -> RunningBatch:
        running.start(self._background.spawn(self._run(running, key)))
        self._tasks.add(running.task)
        running.task.add_done_callback(self._tasks.discard)
        if key is not None:
            self._running[key] = running
            running.task.add_done_callback(lambda _: self._running.pop(key))
        return running

    async def _repeat(self, key: str) -> bytes | FillQuestion:
        if running := self._running.get(key):
            return await running.outcome()
        if (reply := self._journal.reply(self._journal.attempts[key])) is not None:
            return unseal(self._key, key, base64.b64decode(reply))
        return self._cut_off()

    def _cut_off(self) -> bytes:
        cut = OUTCOME_UNKNOWN(
            "The node restarted or was lost while this batch ran, so it may have run in part. Take a snapshot to see."
        )
        return Step(ok=False, settled=False, results=[self._dispatcher.failure(cut)]).model_dump_json().encode()

    async def _run(self, running: RunningBatch, key: str | None) -> bytes:
        actions = running.batch.actions
        urgent = actions if running.approved else list(takewhile(lambda action: action.skips_queue, actions))
        if urgent:
            if not running.approved:
                self._begin(key, running.digest)
            await self._dispatch(running, urgent, key)
        if urgent and (running.failed or len(urgent) == len(actions)):
            step = await self._observe(running)
        elif await self._take_turn(running.deadline):
            try:
                if not urgent:
                    self._begin(key, running.digest)
                await self._dispatch(running, actions[len(urgent) :], key)
                step = await self._observe(running)
            finally:
                self._turn.release()
        else:
            late = TIMEOUT("An earlier batch was still running when timeout_ms ran out, so this action did not run.")
            running.results.append(self._dispatcher.failure(late))
            step = self._engine.describe(Step(ok=False, settled=False, results=running.results))
            if not urgent:  # Nothing ran, so a retry may.
                key = None
        return self._reply(running, step, key)

    def _begin(self, key: str | None, digest: str) -> None:
        try:
            if key is not None:
                self._journal.begin(key, digest)
        except UnavailableError as error:
            raise NotJournalledError("this batch", error).error from None

    async def _take_turn(self, deadline: float) -> bool:
        try:
            async with asyncio.timeout_at(deadline):
                return await self._turn.acquire()
        except TimeoutError:
            return False

    async def _dispatch(self, running: RunningBatch, actions: Sequence[Action], key: str | None) -> None:
        for action in actions:
            if not action.skips_queue:
                await self._before_action()
                while self._approved and not self._approved.done() and not running.approved:
                    await asyncio.wait([self._approved])
            if self._handoffs.current:
                running.results.append(self._paused())
                return
            try:
                running.results.append(await self._dispatcher.run(running, action))
            except TakenOverError:
                running.results.append(self._paused())
                return
            except NotJournalledError as refusal:
                if not running.results and not running.approved:  # Nothing ran, so a retry may.
                    if key is not None:
                        self._journal.withdraw(key)
                    raise refusal.error from None
                running.results.append(self._dispatcher.failure(refusal.error))
            if not running.approved:
                self.seen.record(running.caller.key_id, running.results[-1].seq)
            running.tab = None  # It is now the active tab, and the batch follows where that leads.
            if running.failed:
                return

    async def _observe(self, running: RunningBatch) -> Step:
        if running.tab and not running.results:
            self._engine.tabs.activate(self._engine.tabs.get(running.tab))
        batch, reader, person_acted = running.batch, running.caller.key_id, self._handoffs.take_news()
        if person_acted and batch.snapshot == "diff":
            batch = batch.model_copy(update={"snapshot": "view"})
        step = await self._engine.observe(
            batch, running.results, reader, settled=running.settled, deadline=running.deadline, early=running.early_view
        )
        step.person_acted = person_acted
        self.seen.note(reader, step.snapshot)
        return step

    def _paused(self) -> ActionResult:
        """It is no step, so it has no number and is not recorded."""
        detail = "A person has taken over this browser, so this did not run. Send it again once they hand back."
        return self._dispatcher.failure(HUMAN_IN_CONTROL(detail))

    def _reply(self, running: RunningBatch, step: Step, key: str | None) -> bytes:
        self._engine.tell_of_wake(step, running.caller.key_id)
        step.approval = HeldAction(id=running.held.id) if running.held else None
        if running.caller.stores_reply and (passwords := self._engine.tabs.passwords):
            step.url = passwords.text(step.url)
            step.results = [ActionResult(**passwords.json(result.model_dump())) for result in step.results]
        reply = step.model_dump_json().encode()
        if key is not None:
            slim = self._journal.size > _FULL_REPLIES_BYTES
            kept = step.model_dump_json(exclude={"snapshot", "screenshot"}).encode() if slim else reply
            self._journal.finish(key, base64.b64encode(seal(self._key, key, kept)).decode())
        return reply

    def _note_question(self, question_id: str, running: RunningBatch) -> None:
        self._asked[question_id] = running
        if len(self._asked) > _KEPT_QUESTIONS:
            self._asked.popitem(last=False)
