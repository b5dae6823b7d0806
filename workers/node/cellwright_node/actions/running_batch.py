"""One batch under way, and the questions that it puts to the plane as it goes."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from cellwright_node.guards.action_guard import PostponedError
from cellwright_node.guards.holds import Held
from cellwright_node.page.model.changes import now
from cellwright_node.page.model.early_view import EarlyView
from cellwright_protocol.holds import FillAnswer, FillQuestion
from cellwright_wire.actions import DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS, Batch
from cellwright_wire.errors import UNAVAILABLE
from cellwright_wire.results import ActionResult
from cellwright_wire.sessions import SESSION_CLOSED

_ANSWER_S = 20
_FILL_S = 1


@dataclass(frozen=True)
class BatchCaller:
    key_id: str
    reviewed: bool = True
    """False for a first page that any stranger could open, which no approvals policy holds."""
    stores_reply: bool = False
    """Whether the plane keeps parts of the reply, as for a routine's run. They must then hold no typed password."""
    may_have_run: bool = False
    """Whether its key was sent to a host that was lost before the journal left it."""


@dataclass(eq=False)
class RunningBatch:
    batch: Batch
    deadline: float
    tab: str | None
    caller: BatchCaller
    on_question: Callable[[str, "RunningBatch"], object]
    """Is given each question's id, so that its answer can be brought here."""
    approved: Held | None = None
    started: float = field(default_factory=now)
    digest: str = ""
    results: list[ActionResult] = field(default_factory=list)
    settled: bool = True
    early_view: EarlyView | None = None
    held: Held | None = None
    task: asyncio.Task[bytes] = field(init=False)
    _asking: tuple[FillQuestion, asyncio.Future[FillAnswer]] | None = None
    _news: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def failed(self) -> bool:
        return bool(self.results) and not self.results[-1].ok

    def start(self, task: asyncio.Task[bytes]) -> None:
        self.task = task
        task.add_done_callback(lambda _: self._news.set())

    async def outcome(self) -> bytes | FillQuestion:
        """The step as JSON, or else the question that the batch is waiting on."""
        while not self.task.done():
            if self._asking and not self._asking[1].done():
                return self._asking[0]
            self._news.clear()
            await self._news.wait()
        if self.task.cancelled():
            raise SESSION_CLOSED("The session ended while this batch was under way.")
        return self.task.result()

    async def ask(self, question: FillQuestion) -> FillAnswer:
        self.on_question(question.id, self)
        self._asking = (question, asyncio.get_running_loop().create_future())
        self._news.set()
        try:
            answer = await asyncio.wait_for(self._asking[1], _ANSWER_S)
        except TimeoutError:
            raise UNAVAILABLE("The vault did not answer, so nothing was filled. Try again.") from None
        finally:
            self._asking = None
        if answer.ask_again_in_s is not None:
            self._wait_if_there_is_time(answer.ask_again_in_s)
        return answer

    def _wait_if_there_is_time(self, wait_s: float) -> None:
        """The default timeout is no longer than a one-time code lasts, so a batch that has it is given the wait."""
        deadline = self.deadline
        if self.batch.timeout_ms == DEFAULT_TIMEOUT_MS:
            deadline = min(deadline + wait_s, self.started + MAX_TIMEOUT_MS / 1000)
        if now() + wait_s + _FILL_S <= deadline:
            self.deadline = deadline
            raise PostponedError(wait_s, deadline)

    def answer(self, question_id: str, answer: FillAnswer) -> None:
        if self._asking and self._asking[0].id == question_id and not self._asking[1].done():
            self._asking[1].set_result(answer)
