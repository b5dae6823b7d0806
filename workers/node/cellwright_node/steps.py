"""Runs a session's batches: one at a time, each under a deadline, and each idempotency key at most once."""

import asyncio
import base64
import hmac

from cellwright_node.cdp.connection import CdpError
from cellwright_node.events import Events
from cellwright_node.journal import Journal
from cellwright_node.page.engine import Engine
from cellwright_wire.actions import (
    ACTION_LIMIT,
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


class Steps:
    def __init__(self, engine: Engine, journal: Journal, events: Events, policy: Policy, key: bytes) -> None:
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

    async def _outcome(self, task: asyncio.Task[bytes]) -> bytes:
        await asyncio.wait([task])
        if task.cancelled():
            raise SESSION_CLOSED("The session ended while this batch was under way.")
        return task.result()

    async def _run(self, batch: Batch, key: str | None, digest: str) -> bytes:
        deadline = asyncio.get_running_loop().time() + batch.timeout_ms / 1000
        async with self._turn:
            if key is not None:
                self._journal.begin(key, digest)
            results = []
            for action in batch.actions:
                results.append(await self._perform(action, deadline))
                if not results[-1].ok:
                    break
            step = await self._engine.observe(batch, results)
        reply = step.model_dump_json().encode()
        if key is not None:
            slim = self._journal.size > _FULL_REPLIES_BYTES
            kept = step.model_dump_json(exclude={"snapshot", "screenshot"}).encode() if slim else reply
            self._journal.finish(key, base64.b64encode(seal(self._key, key, kept)).decode())
        return reply

    async def _perform(self, action: Action, deadline: float) -> ActionResult:
        seq = self._journal.state.get("seq", 0) + 1
        try:
            if self._policy.max_actions is not None and seq > self._policy.max_actions:
                raise ACTION_LIMIT(f"This session has used its max_actions of {self._policy.max_actions}.")
            self._journal.set("seq", seq)
            try:
                async with asyncio.timeout_at(deadline):
                    result = ActionResult(ok=True, seq=seq, value=await self._engine.perform(action))
            except TimeoutError:
                raise TIMEOUT(f"{action.type} did not finish within timeout_ms.") from None
        except CellwrightError as error:
            result = ActionResult(ok=False, seq=seq, error=ActionFailure(code=error.code, message=error.detail))
        except CdpError as error:
            result = ActionResult(ok=False, seq=seq, error=ActionFailure(code="browser_error", message=error.message))
        self._events.emit("action", {"action": action.model_dump(mode="json"), **result.model_dump(mode="json")})
        return result

    def _cut_off(self) -> bytes:
        message = "The node restarted while this batch ran, so it may have run in part. Take a snapshot to see."
        failure = ActionFailure(code=OUTCOME_UNKNOWN.name, message=message)
        result = ActionResult(ok=False, seq=self._journal.state.get("seq", 0), error=failure)
        return Step(ok=False, settled=False, results=[result]).model_dump_json().encode()
