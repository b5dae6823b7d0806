"""What a handler is given, and how it is registered."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import JsonValue

from cellwright_node.guards.action_guard import ActionGuard
from cellwright_node.page.input.devices import Spot
from cellwright_node.page.input.interaction import Interaction
from cellwright_node.page.input.locate import Located
from cellwright_node.page.model.bridge import Needs
from cellwright_node.page.model.frames import DocumentGoneError, RefusalError
from cellwright_wire.actions import BaseAction, Target
from cellwright_wire.results import STALE_REF


@dataclass(kw_only=True)
class ActionContext(Interaction):
    guard: ActionGuard
    last_started: float
    """When the last action that was not a `wait` began."""
    taken_over: bool = False
    """Whether a person has taken over since it began."""

    async def locate(self, target: Target | None, needs: Needs) -> Located:
        found = await super().locate(target, needs)
        self.guard.aims_at(found)
        return found

    async def press_at(self, spot: Spot) -> Spot:
        """The spot, once a mouse button may go down or up there."""
        await self.guard.before_input(self, spot, "click")
        return spot


Handler = Callable[[ActionContext, Any], Awaitable[JsonValue]]
T = TypeVar("T")
H = TypeVar("H", bound=Handler)

HANDLERS: dict[type[BaseAction], Handler] = {}


def handles(model: type[BaseAction]) -> Callable[[H], H]:
    """Makes a function the handler of an action. What it returns is the result's `value`."""

    def register(handler: H) -> H:
        HANDLERS[model] = handler
        return handler

    return register


async def read_back(reading: Awaitable[T]) -> T | None:
    """None if the page has moved on, as it may have because of the action itself."""
    try:
        return await reading
    except DocumentGoneError:
        return None
    except RefusalError as refusal:
        if refusal.code != STALE_REF.name:
            raise
        return None
