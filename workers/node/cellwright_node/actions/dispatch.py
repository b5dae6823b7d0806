"""Runs one action: numbers it, passes it to its handler, waits for the page to settle, and announces the result."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from pydantic import JsonValue

from cellwright_node.actions.events import action_event
from cellwright_node.actions.handlers.context import HANDLERS, ActionContext
from cellwright_node.actions.running_batch import RunningBatch
from cellwright_node.cdp.connection import CdpError, TargetGoneError
from cellwright_node.disk.journal_fields import Value
from cellwright_node.guards.action_guard import ActionGuard, HoldError, PostponedError
from cellwright_node.guards.holds import Holds
from cellwright_node.guards.proposals import propose, revive
from cellwright_node.guards.vault import VaultGuard
from cellwright_node.page.engine import Engine
from cellwright_node.page.input.settle import settle
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.frames import DocumentGoneError, RefusalError
from cellwright_plumbing.disk import DISK_FULL
from cellwright_wire.actions import DEFAULT_TIMEOUT_MS, Action, CloseTab, ExtractData, Wait
from cellwright_wire.approvals import APPROVAL_REQUIRED, APPROVAL_VOID
from cellwright_wire.errors import CellwrightError, UnavailableError
from cellwright_wire.policy import Policy
from cellwright_wire.results import (
    ACTION_LIMIT,
    BROWSER_ERROR,
    DIALOG_OPEN,
    STALE_REF,
    TAB_CLOSED,
    TIMEOUT,
    ActionFailure,
    ActionResult,
)


class NotJournalledError(Exception):
    """An action was refused before it had a number, so it is no step."""

    def __init__(self, what: str, cause: UnavailableError) -> None:
        self.error = DISK_FULL(f"{what.capitalize()} did not run, since it could not be journalled. {cause.detail}")


class TakenOverError(Exception):
    """A person took over while an action was only waiting. It is no step, and can be sent again."""


class Dispatcher:
    def __init__(
        self,
        engine: Engine,
        last_seq: Value[int],
        policy: Policy,
        vault: VaultGuard,
        holds: Holds,
        require_agent: Callable[[], None],
    ) -> None:
        """`require_agent` raises while a person has control."""
        self.require_agent = require_agent
        self._engine = engine
        self._last_seq = last_seq
        self._policy = policy
        self._vault = vault
        self._holds = holds
        self._last_started = 0.0
        self._under_way: dict[asyncio.Timeout, tuple[ActionContext, Action]] = {}
        engine.tabs.events.listen(self._on_event)

    async def run(self, running: RunningBatch, action: Action) -> ActionResult:
        """A failure is a result like any other. It raises only `NotJournalledError` and `TakenOverError`."""
        policy = self._policy if running.caller.reviewed else Policy()
        guard = ActionGuard(action, policy, self._vault, running.ask, running.approved)
        seq, context = self._last_seq.get() + 1, None
        try:
            self._admit(running, action, seq)
            if running.approved:
                reviving = revive(self._engine, running.approved)
                action = guard.action = await asyncio.wait_for(reviving, running.deadline - now())
            context = await self._context_for(running, action, guard)
            try:
                value = await self._perform(running, context, action)
            except HoldError as hold:
                holding = self._hold(running, context, action, hold)
                raise await asyncio.wait_for(holding, DEFAULT_TIMEOUT_MS / 1000) from None
            result = ActionResult(ok=True, seq=seq, value=self._engine.tabs.redactor.json(value, keys=True))
        except TakenOverError:
            if self._last_seq.get() == seq:
                self._last_seq.set(seq - 1)
            raise
        except CellwrightError as error:
            result = self.failure(APPROVAL_VOID(error.detail) if guard.approved else error, seq)
        except (CdpError, TimeoutError) as error:
            detail = error.message if isinstance(error, CdpError) else "The page did not answer."
            result = self.failure((APPROVAL_VOID if guard.approved else BROWSER_ERROR)(detail), seq)
        running.settled = context is None or context.settled is not False
        tabs = self._engine.tabs
        tabs.events.emit("action", action_event(action, result, context, tabs, running.approved))
        return result

    def failure(self, error: CellwrightError, seq: int | None = None) -> ActionResult:
        """With no `seq`, it is of an action that never got a number."""
        failure = ActionFailure(code=error.code, message=self._engine.tabs.redactor.text(error.detail))
        return ActionResult(ok=False, seq=seq or self._last_seq.get(), error=failure)

    def _on_event(self, kind: str, _: object) -> None:
        if kind == "handoff.started":
            for limit, (context, action) in self._under_way.items():
                context.taken_over = True
                if _only_waits(context, action) and not limit.expired():
                    limit.reschedule(0)

    def _admit(self, running: RunningBatch, action: Action, seq: int) -> None:
        self.require_agent()
        # A held action was counted when it was asked for.
        if self._policy.max_actions is not None and seq > self._policy.max_actions and not running.approved:
            raise ACTION_LIMIT(f"This session has used its max_actions of {self._policy.max_actions}.")
        try:
            self._last_seq.commit(seq)
        except UnavailableError as error:
            raise NotJournalledError(action.type, error) from None
        if not isinstance(action, Wait):
            self._holds.end("The agent has acted since.")
        if self._engine.is_unseen and any(target.x is not None for target in action.targets):
            raise STALE_REF(
                "The session has just woken, and its page was loaded again. Take a screenshot before you give x and y."
            )
        if now() >= running.deadline:
            raise TIMEOUT(f"timeout_ms ran out before {action.type} began, so it did not run.")

    async def _context_for(self, running: RunningBatch, action: Action, guard: ActionGuard) -> ActionContext:
        """Chooses the action's tab, which becomes the active one."""
        tab = await self._engine.tab_for(running.tab, action.targets[0].ref if action.targets else None)
        if not isinstance(action, CloseTab):
            self._engine.tabs.activate(tab)
        context = ActionContext(
            page=self._engine.parts, tab=tab, deadline=running.deadline, guard=guard, last_started=self._last_started
        )
        if not isinstance(action, Wait):
            self._last_started = context.started
        return context

    async def _perform(self, running: RunningBatch, context: ActionContext, action: Action) -> JsonValue:
        self._engine.tabs.acting += 1
        try:
            value = await self._until_sent(context, action)
            if running.batch.snapshot != "none" and len(running.results) + 1 == len(running.batch.actions):
                running.early_view = context.early_view = self._engine.snapshots.early_view()
            await settle(context)
            return value
        finally:
            self._engine.tabs.acting -= 1
            self._engine.tabs.changes.notify()  # The input of a person who has taken over waits for this.

    async def _until_sent(self, context: ActionContext, action: Action) -> JsonValue:
        """Tells apart every way of being cut short, since some of them mean that the action has worked."""
        value = None
        try:
            async with (
                asyncio.timeout_at(context.deadline) as limit,
                context.tab.unobstructed() if action.needs_page else nullcontext(),
            ):
                with self._following(limit, context, action):
                    if action.needs_page:
                        await self._engine.pictures.still(context.tab)
                    await context.guard.begin(context)
                    value = await _handle(context, action, limit)
        except TimeoutError:
            if context.taken_over and _only_waits(context, action):
                raise TakenOverError from None
            if context.settled is None:
                context.tab.hung |= action.needs_page and not action.may_take_long
                raise TIMEOUT(_too_slow(context, action)) from None
        except RefusalError as refusal:
            raise context.page.refs.explain(refusal, context.subject) from None
        except CellwrightError as error:
            # An action that opens a dialog, or that makes its own tab close, has worked.
            by_itself = DIALOG_OPEN.matches(error) or (TAB_CLOSED.matches(error) and not context.tab.dismissed)
            if not (context.sent and by_itself):
                raise
        except (DocumentGoneError, TargetGoneError) as error:
            if not context.sent or context.tab.dismissed:
                gone = STALE_REF(f"The page changed before {action.type} was done ({error.message}). Take a snapshot.")
                raise context.tab.obstacle or gone from None
        except CdpError as error:
            raise BROWSER_ERROR(f"The browser refused {action.type}: {error.message}.") from None
        return value

    @contextmanager
    def _following(self, limit: asyncio.Timeout, context: ActionContext, action: Action) -> Iterator[None]:
        self._under_way[limit] = (context, action)
        try:
            yield
        finally:
            del self._under_way[limit]

    async def _hold(
        self, running: RunningBatch, context: ActionContext, action: Action, hold: HoldError
    ) -> CellwrightError:
        asker = (running.caller.key_id, running.batch.timeout_ms, running.caller.stores_reply)
        running.held = await propose(self._engine, context, action, hold.rest, hold.state, hold.reason, asker)
        self._holds.add(running.held)
        return APPROVAL_REQUIRED(f"A person must approve this. {hold.reason} Wait for approval {running.held.id}.")


async def _handle(context: ActionContext, action: Action, limit: asyncio.Timeout) -> JsonValue:
    while True:
        try:
            return await HANDLERS[type(action)](context, action)
        except PostponedError as postponed:
            context.deadline = postponed.deadline
            limit.reschedule(context.deadline)
            await asyncio.sleep(postponed.wait_s)


def _only_waits(context: ActionContext, action: Action) -> bool:
    """For its condition or its target, so that nothing has reached the page. An approval serves for one try only."""
    if isinstance(action, ExtractData) and action.wants_rows:  # It may have scrolled, and stops by itself.
        return False
    is_seeking = context.target is None and any(target.has_target for target in action.targets)
    return isinstance(action, Wait) or (is_seeking and not context.guard.approved)


def _too_slow(context: ActionContext, action: Action) -> str:
    if isinstance(action, Wait) and action.ms != 0:
        name, wanted = next(item for item in action.model_dump(exclude={"type"}).items() if item[1])
        return f"The wait for {name} {str(wanted)[:200]!r} did not end within timeout_ms."
    if not action.needs_page:
        return f"The site did not answer within timeout_ms, so {action.type} was stopped."
    done = "was sent, but the page did not finish handling it" if context.sent else "did not finish"
    return f"{action.type} {done} within timeout_ms. If the tab stays stuck, reload it or use close_tab."
