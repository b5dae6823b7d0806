"""The amounts on a page and the words around a target, which an approval is for as much as the target itself."""

import hashlib
import json
import re
from collections.abc import Callable
from datetime import UTC, datetime

from pydantic import BaseModel

from cellwright_node.page.model.frame_search import in_every_frame
from cellwright_node.page.model.frames import Document, Element
from cellwright_node.page.model.tab import Tab

# A clock, a countdown, or an age such as "3 minutes".
_TIME = re.compile(
    r"(?<![\d:])(\d{1,2}(?::\d\d){1,2}(?!\d)|\d{1,4} ?(?:(?:se[ckg]|min)[^\W\d_]*|s\b|秒|分))", re.IGNORECASE
)
_SLACK_S = 1.5
_SHOWN_BEFORE, _SHOWN_AFTER, _SHOWN_CHARS, _SHOWN_AMOUNTS = 60, 15, 600, 12
_DAY_S = 24 * 3600


class Surroundings(BaseModel):
    """Digests, since the text may be long. Times are kept apart, since they change by themselves."""

    amounts: str
    words: str
    times: list[str]
    read_at: datetime

    def change_since(self, before: "Surroundings") -> str | None:
        """Why an approval that was given for `before` does not hold now, if it does not."""
        passed_s = (self.read_at - before.read_at).total_seconds()
        if self.amounts != before.amounts:
            return "An amount on the page has changed since."
        pairs = zip(before.times, self.times, strict=False)
        if self.words != before.words or not all(only_ticked(old, new, passed_s) for old, new in pairs):
            return "The words around its target have changed since."
        return None


async def read_surroundings(tab: Tab, target: Element) -> Surroundings:
    """In each document that leads to the target, the words are those around the frame that holds it."""

    async def ask(document: Document) -> tuple[list[str], str]:
        inner: Element | None = target
        while inner and inner.document is not document:
            inner = inner.document.frame.owner
        seen = await document.script.surroundings(inner.id if inner else None)
        return seen["amounts"], seen["words"]

    answers = [answer for _, answer in await in_every_frame(tab.main.document, ask)]
    parts = _TIME.split(" ".join(words for _, words in answers if words))
    return Surroundings(
        amounts=_digest([amount for amounts, _ in answers for amount in amounts]),
        words=_digest(parts[::2]),
        times=parts[1::2],
        read_at=datetime.now(UTC),
    )


async def read_excerpt(target: Element, hide: Callable[[str], str]) -> tuple[str, list[str]]:
    """The nearest of those words, and the amounts, for the reviewer. What must be hidden goes before any cut."""
    seen = await target.document.script.surroundings(target.id)
    words, at = seen["words"].split(" "), seen["words_before"]
    before, after = (hide(" ".join(side)).split() for side in (words[:at], words[at:]))
    sides = " ".join(before[-_SHOWN_BEFORE:])[-_SHOWN_CHARS:], " ".join(after[:_SHOWN_AFTER])[:_SHOWN_CHARS]
    whole = " ".join(before + after)
    amounts = [amount[:40] for amount in dict.fromkeys(seen["amounts"]) if amount in whole]
    return " ".join(sides).strip(), amounts[:_SHOWN_AMOUNTS]


def only_ticked(old: str, new: str, passed_s: float) -> bool:
    """Whether a time has moved, either way, by just the time that has passed. "10:05" may count minutes or seconds."""
    if old == new:
        return True
    for unit_s in _units(old) & _units(new):
        moved_s = abs(_count(new) - _count(old)) * unit_s
        if any(abs(moved - passed_s) <= unit_s + _SLACK_S for moved in (moved_s, _DAY_S - moved_s)):
            return True
    return False


def _units(time: str) -> set[int]:
    if time.count(":") == 1:
        return {1, 60}
    return {60} if re.search("min|分", time, re.IGNORECASE) else {1}


def _count(time: str) -> int:
    return sum(int(number) * 60**place for place, number in enumerate(reversed(re.findall(r"\d+", time))))


def _digest(texts: list[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()
