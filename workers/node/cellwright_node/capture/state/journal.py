"""The fields of a session's journal that its state is captured from, or that capturing it writes."""

from typing import Protocol

from cellwright_node.disk.journal_fields import Collection, Value
from cellwright_wire.sessions import Viewport


class CaptureJournal(Protocol):
    viewport: Value[Viewport | None]
    restrictions: Value[list[str]]
    state_is_behind: Value[bool]
    page_event_bytes: Value[int]
    unused_session_storage: Collection[bool]
    unrestored_cookies: Collection[bool]
