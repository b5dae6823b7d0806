"""What an engine learns once its seat is given to a session."""

from dataclasses import dataclass
from pathlib import Path

from cellwright_node.egress.gate import Gate
from cellwright_node.events import Events
from cellwright_node.journal import Journal
from cellwright_wire.sessions import SessionOptions


@dataclass(frozen=True)
class Assignment:
    options: SessionOptions
    gate: Gate
    events: Events
    journal: Journal
    folder: Path
    """The session's own folder, which no browser can see."""
