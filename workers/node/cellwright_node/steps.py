"""Runs a session's batches: one at a time, each under a deadline, and each idempotency key at most once."""

import asyncio
import base64
import hmac
import re
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import takewhile

from cellwright_node.approvals.holds import Holds
from cellwright_node.approvals.proposing import propose, revive
from cellwright_node.cdp.connection import CdpError
from cellwright_node.events import Events
from cellwright_node.journal import Journal
from cellwright_node.oversight import HoldError, Oversight
from cellwright_node.page.action_events import action_event
from cellwright_node.page.changes import now
from cellwright_node.page.doing import Doing
from cellwright_node.page.engine import Engine
from cellwright_node.running import Run
from cellwright_node.vault.custody import Custody
from cellwright_plumbing.background import Background
from cellwright_plumbing.disk import DISK_FULL
from cellwright_plumbing.sealing import seal, unseal
from cellwright_protocol.holds import FillAnswer, FillQuestion
from cellwright_wire.actions import (
    ACTION_LIMIT,
    BROWSER_ERROR,
    DEFAULT_TIMEOUT_MS,
    OUTCOME_UNKNOWN,
    TIMEOUT,
    Action,
    ActionFailure,
    ActionResult,
    Batch,
    HeldAction,
    Step,
)
from cellwright_wire.approvals import APPROVAL_REQUIRED, APPROVAL_VOID
from cellwright_wire.errors import IDEMPOTENCY_CONFLICT, UNAVAILABLE, CellwrightError, UnavailableError
from cellwright_wire.policy import Policy

# Past this, a journal keeps each step's results but not its snapshot or screenshot.
_FULL_REPLIES_BYTES = 256 * 2**20
# These are how a stuck action is freed, so at the head of a batch they never wait for their turn.
_URGENT = ("dialog", "close_tab")
_KEPT_QUESTIONS = 4
_OF_A_ROUTINE = re.compile("run_[0-9a-f]+ ")
"""The idempotency key of a routine's step begins with its run's id."""


class _NotJournalledError(Exception):
    """An action was refused before it had a number, so it is no step."""

    def __init__(self, error: CellwrightError) -> None:
        self.error = error


@contextmanager
def _before_running(what: str) -> Iterator[None]:
    try:
        yield
    except UnavailableError as error:
        raise DISK_FULL(f"{what.capitalize()} did not run, since it could not be journalled. {error.detail}") from None


class Steps:
    def __init__(
        self, engine: Engine, journal: Journal, events: Events, policy: Policy, key: bytes, custody: Custody
    ) -> None:
        self.before_action: list[Callable[[], Awaitable[None]]] = []
        """Awaited in order before each action that waits for its turn."""
        self.admit: Callable[[], None] = lambda: None
        """Raises if the agent may not act now."""
        self.holds = Holds(journal, events, key)
        self._engine = engine
        self._journal = journal
        self._events = events
        self._policy = policy
        self._key = key
        self._custody = custody
        self._turn = asyncio.Lock()
        self._running: dict[str, Run] = {}
        self._asked: OrderedDict[str, Run] = OrderedDict()
        self._approved: asyncio.Task[bytes] | None = None
        self._held_for_routine: str | None = None
        self._background = Background()

    async def run(self, batch: Batch, key: str | None, key_id: str, *, reviewed: bool = True) -> bytes | FillQuestion:
        """The step, as JSON. A batch goes on if its caller hangs up, so that a retry finds its result."""
        run = Run(batch, now() + batch.timeout_ms / 1000, batch.tab, key_id, reviewed)
        if key is not None:
            # Keyed, since the batch may hold a password.
            run.digest = hmac.new(self._key, batch.model_dump_json().encode(), "sha256").hexdigest()[:32]
            if first := self._running.get(key) or self._journal.attempts.get(key):
                if first.digest != run.digest:
                    raise IDEMPOTENCY_CONFLICT("This Idempotency-Key was used for a different batch. Send a new key.")
                return await self._repeat(key)
        return await self._start(run, key).outcome()

    async def run_approved(self, hold_id: str) -> bytes | FillQuestion:
        """It takes no turn: the agent may be in a `wait` for its result, and any other action has made it void."""
        key = f"\0{hold_id}"  # No header can hold this, so no caller can claim it.
        if key in self._running or key in self._journal.attempts:
            return await self._repeat(key)
        held = self.holds.get(hold_id)
        if held.status != "pending":
            raise APPROVAL_VOID(held.why_ended or "The node restarted as it was about to run.")
        self.admit()
        self._begin(key, "")  # On a full disk, it stays pending.
        self.holds.approve(held)
        batch = Batch(actions=[held.action], timeout_ms=max(held.timeout_ms, DEFAULT_TIMEOUT_MS))
        run = self._start(Run(batch, now() + batch.timeout_ms / 1000, held.tab, held.key_id, approved=held), key)
        self._approved = run.task
        return await run.outcome()

    async def answer(self, question_id: str, answer: FillAnswer) -> bytes | FillQuestion:
        if (run := self._asked.get(question_id)) is None:
            raise UNAVAILABLE("The node restarted in the middle of this batch. Send it again with the same key.")
        run.answer(question_id, answer)
        return await run.outcome()

    async def close(self) -> None:
        """Ends the running batch and those that wait. Once this returns, no action touches the page."""
        await self._background.close()
        await self._engine.downloads.finish()

    def _start(self, run: Run, key: str | None) -> Run:
        run.start(self._background.spawn(self._run(run, key)))
        if key is not None:
            self._running[key] = run
            run.task.add_done_callback(lambda _: self._running.pop(key))
        return run

    async def _repeat(self, key: str) -> bytes | FillQuestion:
        if run := self._running.get(key):
            return await run.outcome()
        reply = self._journal.reply(self._journal.attempts[key])
        return self._cut_off() if reply is None else unseal(self._key, key, base64.b64decode(reply))

    async def _run(self, run: Run, key: str | None) -> bytes:
        actions = run.batch.actions
        urgent = actions if run.approved else list(takewhile(lambda action: action.type in _URGENT, actions))
        if urgent:
            if not run.approved:
                self._begin(key, run.digest)
            await self._perform_all(run, urgent, key)
        if urgent and (run.failed or len(urgent) == len(actions)):
            step = await self._observe(run)
        elif await self._take_turn(run.deadline):
            try:
                if not urgent:
                    self._begin(key, run.digest)
                await self._perform_all(run, actions[len(urgent) :], key)
                step = await self._observe(run)
            finally:
                self._turn.release()
        else:
            late = TIMEOUT("An earlier batch was still running when timeout_ms ran out, so this action did not run.")
            run.results.append(self._failed(self._journal.state.get("seq", 0), late))
            step = self._engine.describe(Step(ok=False, settled=False, results=run.results))
            if not urgent:  # Nothing ran, so a retry may.
                key = None
        step.approval = HeldAction(id=run.held.id) if run.held else None
        if _OF_A_ROUTINE.match(key or "") or (run.approved and run.approved.id == self._held_for_routine):
            self._held_for_routine = run.held.id if run.held else self._held_for_routine
            self._make_storable(step)
        reply = step.model_dump_json().encode()
        if key is not None:
            slim = self._journal.size > _FULL_REPLIES_BYTES
            kept = step.model_dump_json(exclude={"snapshot", "screenshot"}).encode() if slim else reply
            self._journal.finish(key, base64.b64encode(seal(self._key, key, kept)).decode())
        return reply

    def _make_storable(self, step: Step) -> None:
        """A routine's run keeps these parts of its replies, so they must hold no typed password."""
        passwords = self._events.passwords
        step.url = passwords.text(step.url)
        if passwords:
            step.results = [ActionResult(**passwords.json(result.model_dump())) for result in step.results]

    def _begin(self, key: str | None, digest: str) -> None:
        if key is not None:
            with _before_running("this batch"):
                self._journal.begin(key, digest)

    async def _take_turn(self, deadline: float) -> bool:
        try:
            async with asyncio.timeout_at(deadline):
                return await self._turn.acquire()
        except TimeoutError:
            return False

    async def _observe(self, run: Run) -> Step:
        if run.tab and not run.results:
            self._engine.tabs.activate(self._engine.tabs.get(run.tab))
        return await self._engine.observe(
            run.batch, run.results, run.key_id, settled=run.settled, deadline=run.deadline
        )

    async def _perform_all(self, run: Run, actions: Sequence[Action], key: str | None) -> None:
        for action in actions:
            try:
                run.results.append(await self._perform(run, action))
            except _NotJournalledError as refusal:
                if not run.results and not run.approved:  # Nothing ran, so a retry may.
                    if key is not None:
                        self._journal.withdraw(key)
                    raise refusal.error from None
                run.results.append(self._failed(self._journal.state.get("seq", 0), refusal.error))
            run.tab = None  # It is now the active tab, and the batch follows where that leads.
            if run.failed:
                return

    async def _perform(self, run: Run, action: Action) -> ActionResult:
        if action.type not in _URGENT:
            for hook in self.before_action:
                await hook()
            while self._approved and not self._approved.done() and not run.approved:
                await asyncio.wait([self._approved])
        policy = self._policy if run.reviewed else Policy()
        oversight = Oversight(policy, self._custody, partial(self._ask, run), run.approved)
        seq, doing = self._journal.state.get("seq", 0) + 1, None
        try:
            self.admit()
            # A held action was counted when it was asked for.
            if self._policy.max_actions is not None and seq > self._policy.max_actions and not run.approved:
                raise ACTION_LIMIT(f"This session has used its max_actions of {self._policy.max_actions}.")
            try:
                with _before_running(action.type):
                    self._journal.commit("seq", seq)
            except UnavailableError as error:
                raise _NotJournalledError(error) from None
            if action.type != "wait":
                self.holds.end("The agent has acted since.")
            if now() >= run.deadline:
                raise TIMEOUT(f"timeout_ms ran out before {action.type} began, so it did not run.")
            if run.approved:
                action = await asyncio.wait_for(revive(self._engine, run.approved), run.deadline - now())
            doing = await self._engine.begin(action, run.tab, run.deadline, oversight)
            try:
                value = await self._engine.perform(doing, action)
            except HoldError as hold:
                raise await asyncio.wait_for(self._hold(run, doing, action, hold), DEFAULT_TIMEOUT_MS / 1000) from None
            result = ActionResult(ok=True, seq=seq, value=self._engine.tabs.redactor.json(value, keys=True))
        except CellwrightError as error:
            result = self._failed(seq, APPROVAL_VOID(error.detail) if oversight.approved else error)
        except (CdpError, TimeoutError) as error:
            detail = error.message if isinstance(error, CdpError) else "The page did not answer."
            result = self._failed(seq, (APPROVAL_VOID if oversight.approved else BROWSER_ERROR)(detail))
        run.settled = doing is None or doing.settled is not False
        event = action_event(action, result, doing, self._engine.tabs.active)
        if run.approved:
            event["approval"] = run.approved.id
            if run.approved.is_remainder:  # A replay needs the whole of it.
                whole = run.approved.proposal.action
                event |= {"action": whole} | ({"redacted": True} if whole.get("text") == "" else {})
        if self._events.passwords.json(event["action"]) != event["action"]:
            event["repeats_password"] = True
        self._events.emit("action", event)
        return result

    async def _hold(self, run: Run, doing: Doing, action: Action, hold: HoldError) -> CellwrightError:
        asker = (run.key_id, run.batch.timeout_ms)
        run.held = await propose(self._engine, doing, action, hold.rest, hold.scene, hold.reason, asker)
        self.holds.add(run.held)
        return APPROVAL_REQUIRED(f"A person must approve this. {hold.reason} Wait for approval {run.held.id}.")

    async def _ask(self, run: Run, question: FillQuestion) -> FillAnswer:
        self._asked[question.id] = run
        if len(self._asked) > _KEPT_QUESTIONS:
            self._asked.popitem(last=False)
        return await run.ask(question)

    def _failed(self, seq: int, error: CellwrightError) -> ActionResult:
        failure = ActionFailure(code=error.code, message=self._engine.tabs.redactor.text(error.detail))
        return ActionResult(ok=False, seq=seq, error=failure)

    def _cut_off(self) -> bytes:
        cut = OUTCOME_UNKNOWN(
            "The node restarted while this batch ran, so it may have run in part. Take a snapshot to see."
        )
        result = self._failed(self._journal.state.get("seq", 0), cut)
        return Step(ok=False, settled=False, results=[result]).model_dump_json().encode()
