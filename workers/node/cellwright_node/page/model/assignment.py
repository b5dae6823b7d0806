"""What a context's pages learn once they are given to a session."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from pydantic import BaseModel

from cellwright_node.browsers.egress.rules import EgressRules
from cellwright_node.disk.journal_fields import Collection, Value
from cellwright_wire.results import File
from cellwright_wire.sessions import SessionOptions, Viewport


class SavedTabs(BaseModel):
    active: str | None
    opened: int
    """How many there have ever been, so that no id is given twice."""


class SavedTab(NamedTuple):
    id: str
    opener: str | None


class PageJournal(Protocol):
    viewport: Value[Viewport | None]
    tabs: Value[SavedTabs | None]
    tabs_by_target: Collection[SavedTab]
    reserved_refs: Value[int]
    files: Collection[File]
    wake_news: Value[list[str] | None]
    """What the last wake did not bring back. None if the session has never slept."""
    told_of_wake: Value[list[str]]


@dataclass(frozen=True)
class Assignment:
    options: SessionOptions
    egress: EgressRules
    journal: PageJournal
    folder: Path
    """The session's own folder, which no browser can see."""
