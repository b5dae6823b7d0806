"""Runs a session's batches: one at a time, each under a deadline, and each idempotency key at most once."""

import asyncio
import base64
import hmac
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from cellwright_node.cdp.connection import CdpError
from cellwright_node.events import Events
from cellwright_node.journal import Journal
from cellwright_node.page.action_events import action_event
from cellwright_node.page.changes import now
from cellwright_node.page.engine import Engine
from cellwright_wire.actions import (
    ACTION_LIMIT,
    BROWSER_ERROR,
    OUTCOME_UNKNOWN,
    TIMEOUT,
    Action,
    ActionFailure,
    ActionResult,
    Batch,
    Step,
)
from cellwright_wire.background import Background
from cellwright_wire.errors import IDEMPOTENCY_CONFLICT, CellwrightError
from cellwright_wire.policy import Policy
from cellwright_wire.sealing import seal, unseal
from cellwright_wire.sessions import SESSION_CLOSED

# Past this, a journal keeps each step's results but not its snapshot or screenshot.
_FULL_REPLIES_BYTES = 256 * 2**20
# These are how a stuck action is freed, so at the head of a batch they never wait for their turn.
_URGENT = ("dialog", "close_tab")


class Steps:
    def __init__(self, engine: Engine, journal: Journal, events: Events, policy: Policy, key: bytes) -> None:
        self.before_action: list[Callable[[], Awaitable[None]]] = []
        """Awaited in order before each action that waits for its turn."""
        self.admit: Callable[[], None] = lambda: None
        """Raises if the agent may not act now."""
        self._engine = engine
        self._journal = journal
        self._events = events
        self._policy = policy
        self._key = key
        self._turn = asyncio.Lock()
        self._running: dict[str, tuple[str, asyncio.Task[bytes]]] = {}
        self._background = Background()

    async def run(self, batch: Batch, key: str | None) -> bytes:
        """The step, as JSON. A batch goes on if its caller hangs up, so that a retry finds its result."""
        if key is None:
            return await self._outcome(self._background.spawn(self._run(batch, None, "")))
        # Keyed, since the batch may hold a password.
        digest = hmac.new(self._key, batch.model_dump_json().encode(), "sha256").hexdigest()[:32]
        first_digest, task = self._running.get(key, (None, None))
        attempt = self._journal.attempts.get(key)
        if (first_digest or (attempt and attempt.digest) or digest) != digest:
            raise IDEMPOTENCY_CONFLICT("This Idempotency-Key was used for a different batch. Send a new key.")
        if task is None and attempt is not None:
            reply = self._journal.reply(attempt)
            return self._cut_off() if reply is None else unseal(self._key, key, base64.b64decode(reply))
        if task is None:
            task = self._background.spawn(self._run(batch, key, digest))
            self._running[key] = (digest, task)
            task.add_done_callback(lambda _: self._running.pop(key))
        return await self._outcome(task)

    async def close(self) -> None:
        """Ends the running batch and those that wait. Once this returns, no action touches the page."""
        await self._background.close()
        await self._engine.downloads.finish()

    async def _outcome(self, task: asyncio.Task[bytes]) -> bytes:
        await asyncio.wait([task])
        if task.cancelled():
            raise SESSION_CLOSED("The session ended while this batch was under way.")
        return task.result()

    async def _run(self, batch: Batch, key: str | None, digest: str) -> bytes:
        run = _Run(batch, now() + batch.timeout_ms / 1000, batch.tab)
        urgent = list(takewhile(lambda action: action.type in _URGENT, batch.actions))
        if urgent:
            self._begin(key, digest)
            await self._perform_all(run, urgent)
        if urgent and (run.failed or len(urgent) == len(batch.actions)):
            step = await self._observe(run)
        elif await self._take_turn(run.deadline):
            try:
                if not urgent:
                    self._begin(key, digest)
                await self._perform_all(run, batch.actions[len(urgent) :])
                step = await self._observe(run)
            finally:
                self._turn.release()
        else:
            late = TIMEOUT("An earlier batch was still running when timeout_ms ran out, so this action did not run.")
            run.results.append(_failed(self._journal.state.get("seq", 0), late))
            step = self._engine.describe(Step(ok=False, settled=False, results=run.results))
            if not urgent:  # Nothing ran, so a retry may.
                key = None
        reply = step.model_dump_json().encode()
        if key is not None:
            slim = self._journal.size > _FULL_REPLIES_BYTES
            kept = step.model_dump_json(exclude={"snapshot", "screenshot"}).encode() if slim else reply
            self._journal.finish(key, base64.b64encode(seal(self._key, key, kept)).decode())
        return reply

    def _begin(self, key: str | None, digest: str) -> None:
        if key is not None:
            self._journal.begin(key, digest)

    async def _take_turn(self, deadline: float) -> bool:
        try:
            async with asyncio.timeout_at(deadline):
                return await self._turn.acquire()
        except TimeoutError:
            return False

    async def _observe(self, run: "_Run") -> Step:
        if run.tab and not run.results:
            self._engine.tabs.activate(self._engine.tabs.get(run.tab))
        return await self._engine.observe(run.batch, run.results, settled=run.settled, deadline=run.deadline)

    async def _perform_all(self, run: "_Run", actions: Sequence[Action]) -> None:
        for action in actions:
            run.results.append(await self._perform(run, action))
            run.tab = None  # It is now the active tab, and the batch follows where that leads.
            if run.failed:
                return

    async def _perform(self, run: "_Run", action: Action) -> ActionResult:
        if action.type not in _URGENT:
            for hook in self.before_action:
                await hook()
        seq, doing = self._journal.state.get("seq", 0) + 1, None
        try:
            self.admit()
            if self._policy.max_actions is not None and seq > self._policy.max_actions:
                raise ACTION_LIMIT(f"This session has used its max_actions of {self._policy.max_actions}.")
            self._journal.set("seq", seq)
            if now() >= run.deadline:
                raise TIMEOUT(f"timeout_ms ran out before {action.type} began, so it did not run.")
            doing = await self._engine.begin(action, run.tab, run.deadline)
            result = ActionResult(ok=True, seq=seq, value=await self._engine.perform(doing, action))
        except CellwrightError as error:
            result = _failed(seq, error)
        except CdpError as error:
            result = _failed(seq, BROWSER_ERROR(error.message))
        run.settled = doing is None or doing.settled is not False
        self._events.emit("action", action_event(action, result, doing, self._engine.tabs.active))
        return result

    def _cut_off(self) -> bytes:
        message = "The node restarted while this batch ran, so it may have run in part. Take a snapshot to see."
        failure = ActionFailure(code=OUTCOME_UNKNOWN.name, message=message)
        result = ActionResult(ok=False, seq=self._journal.state.get("seq", 0), error=failure)
        return Step(ok=False, settled=False, results=[result]).model_dump_json().encode()


@dataclass
class _Run:
    batch: Batch
    deadline: float
    tab: str | None
    results: list[ActionResult] = field(default_factory=list)
    settled: bool = True

    @property
    def failed(self) -> bool:
        return bool(self.results) and not self.results[-1].ok


def _failed(seq: int, error: CellwrightError) -> ActionResult:
    return ActionResult(ok=False, seq=seq, error=ActionFailure(code=error.code, message=error.detail))
