"""A session's held actions. Only the newest can be pending, since any later action makes it void."""

import base64
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import TypeAdapter

from cellwright_node.disk.journal_fields import Value
from cellwright_node.events.stream import Events
from cellwright_node.guards.surroundings import Surroundings
from cellwright_node.guards.target_state import Place
from cellwright_plumbing.sealing import seal, unseal
from cellwright_protocol.holds import Hold
from cellwright_wire.actions import Action
from cellwright_wire.approvals import APPROVAL_VOID

_UNQUEUED_LIFE = timedelta(seconds=60)
"""If the plane has not queued a hold by then, its replica died, and nobody knows of it."""
_KEPT = 4


class Held(Hold):
    action: Action
    """What is left to run. It may hold a password, which the proposal does not."""
    is_remainder: bool
    places: dict[str, Place]
    """The element of each ref in the action."""
    tab: str
    fingerprint: str
    surroundings: Surroundings | None = None
    timeout_ms: int
    stores_reply: bool = False
    created_at: datetime
    expires_at: datetime | None = None


class Holds:
    def __init__(self, journalled: Value[str], events: Events, key: bytes) -> None:
        self._journalled = journalled
        self._events = events
        self._key = key
        self._untold: list[str] = []
        self._all: list[Held] = []
        if sealed := journalled.get():
            self._all = TypeAdapter(list[Held]).validate_json(unseal(key, "holds", base64.b64decode(sealed)))
        events.listen(self._on_event)

    @property
    def pending(self) -> Held | None:
        return self._all[-1] if self._all and self._all[-1].status == "pending" else None

    def get(self, hold_id: str) -> Held:
        if held := next((held for held in self._all if held.id == hold_id), None):
            return held
        raise APPROVAL_VOID("The agent has acted since.")

    def add(self, held: Held) -> None:
        self.end("The agent has acted since.")
        self._all = [*self._all[1 - _KEPT :], held]
        self._announce(held)

    def queue(self, hold_id: str, expires_at: datetime) -> None:
        held = self.get(hold_id)
        held.expires_at, held.screenshot = expires_at, None
        self._save()

    def approve(self, held: Held) -> None:
        held.status = "approved"
        self._announce(held)

    def end(self, why: str, *, tell: bool = True) -> None:
        if held := self.pending:
            held.status, held.why_ended, held.screenshot = "ended", why, None
            if tell and held.expires_at:
                self._untold.append(held.id)
            self._announce(held)

    def take_news(self) -> list[str]:
        """If an end is not heard, the plane learns of it when it next asks."""
        news, self._untold = self._untold, []
        return [*news, held.id] if (held := self.pending) and not held.expires_at else news

    def tick(self) -> None:
        if (held := self.pending) and (held.expires_at or held.created_at + _UNQUEUED_LIFE) <= datetime.now(UTC):
            self.end("Nobody decided in time.")

    def _on_event(self, kind: str, data: dict[str, Any]) -> None:
        if held := self.pending:
            if kind == "handoff.input":
                self.end("A person has used the page since.")
            elif data.get("tab") == held.tab and (kind == "navigation" or data.get("change") in ("closed", "crashed")):
                self.end("The page has changed since.")

    def _announce(self, held: Held) -> None:
        self._save()
        self._events.emit("approval", {"id": held.id, "status": held.status, "summary": held.proposal.summary})

    def _save(self) -> None:
        plain = f"[{','.join(held.model_dump_json(exclude={'screenshot'}) for held in self._all)}]"
        self._journalled.set(base64.b64encode(seal(self._key, "holds", plain.encode())).decode())
