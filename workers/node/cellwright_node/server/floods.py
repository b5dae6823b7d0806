"""Slows a cell whose pages flood their console, while it has neighbours and nobody is waiting for it.

Each message costs the node, and for a CDP client a replica, more than it costs the page. To stop reading would only
fill the browser's memory, and to drop messages would make the log untrue. With less CPU, the page writes fewer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import structlog

from cellwright_node.browsers.browser import BrowserContext
from cellwright_node.page.model.changes import now
from cellwright_node.page.pages import Pages
from cellwright_node.session.lifecycle import Session

log = structlog.get_logger()

MESSAGES_PER_S = 1000
BURST = 2000
SLOWED_CPUS = 0.1


@dataclass
class Allowance:
    heard: int
    at: float = field(default_factory=now)
    excess: float = 0

    def is_exceeded(self, heard: int, at: float, *, was_slowed: bool) -> bool:
        """`heard` counts every message so far. A slowed page writes fewer, so it must make up its excess, or stop."""
        new = heard - self.heard
        self.excess = min(2 * BURST, max(0, self.excess + new - MESSAGES_PER_S * (at - self.at)))
        self.heard, self.at = heard, at
        return new > 0 and self.excess > (0 if was_slowed else BURST)


class Floods:
    def __init__(self) -> None:
        self._allowances: dict[BrowserContext[Pages], Allowance] = {}
        self._slowed: set[BrowserContext[Pages]] = set()

    async def check(self, sessions: Sequence[Session]) -> None:
        # To slow a pooled browser would slow the very sessions that are nearest.
        whole = {s.context: s for s in sessions if s.context and s.spec.options.tier == "isolated"}
        self._allowances = {one: self._allowances.get(one) or Allowance(one.pages.console.heard) for one in whole}
        flooding = {
            context
            for context, allowance in self._allowances.items()
            if allowance.is_exceeded(context.pages.console.heard, now(), was_slowed=context in self._slowed)
            and len(sessions) > 1
            and not whole[context].is_waited_for
        }
        for context in self._slowed - flooding:
            await context.browser.limit_cpu(None)
            self._slowed.discard(context)
        for context in flooding - self._slowed:
            self._slowed.add(context)
            log.info("a session floods its console", session=whole[context].id)
            await context.browser.limit_cpu(SLOWED_CPUS)
